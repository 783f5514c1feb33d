#include "boosting/model_header.h"

#include "common/error.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "metric/metric.h"

namespace ramet {
namespace {

std::string feature_info(const BinMapper& mapper) {
  if (mapper.is_categorical()) return "-1:" + join_numbers(mapper.categories(), ':');
  return fmt::format("[{}:{}]", mapper.lowest(), mapper.highest());
}

}  // namespace

Config with_bin_parameters(Config config, const Binning& binning) {
  for (const Setting& setting : binning.settings) {
    const Parameter& parameter = *find_parameter(setting.key);
    if (config.is_given(setting.key) && parameter.text(config) != setting.value) {
      fail(ErrorKind::kArgument,
           "{0}={1}: the dataset was binned with {0}={2}; bin it again to change that", setting.key,
           parameter.text(config), setting.value);
    }
    parameter.assign(config, setting.value);
  }
  return config;
}

Model empty_model(const Config& config, const Binning& binning, const Objective& objective) {
  Model model;
  model.schema = binning.schema;
  model.objective = objective.description();
  model.outputs = objective.outputs();
  model.averages_rounds = config.boosting == "rf";
  model.monotone_constraints = config.monotone_constraints;
  model.listed_importance = static_cast<Importance>(config.saved_feature_importance_type);
  model.feature_infos.resize(binning.schema.features, std::string(kUnusedFeatureInfo));
  std::vector<u32> categorical;
  for (const auto& [index, mapper, encoding] : binning.features) {
    model.feature_infos[index] = feature_info(mapper);
    if (mapper.is_categorical()) categorical.push_back(index);
  }

  Config effective = config;
  effective.num_class = static_cast<int>(objective.outputs());
  effective.metric = metric_names(config, objective);
  std::erase_if(effective.interaction_constraints, [](char c) { return c <= ' '; });
  model.parameters = settings_with_role(effective, Role::kModel);
  model.parameters.insert(model.parameters.end(), binning.settings.begin(), binning.settings.end());
  // LightGBM warns of parameters that it lacks, so they are listed only where they matter.
  std::erase_if(model.parameters, [](const Setting& setting) {
    return (setting.key == "num_parallel_tree" || setting.key == "grow_policy" ||
            setting.key == "cat_encoding") &&
           setting.value == find_parameter(setting.key)->default_text;
  });
  model.parameters.push_back({"categorical_feature", join_numbers(categorical, ','), {}});
  return model;
}

void continue_from(const Model& earlier, Model& model) {
  if (earlier.averages_rounds)
    fail(ErrorKind::kArgument, "input_model is a random forest, to which no trees can be added");
  if (earlier.outputs != model.outputs || earlier.link().kind != model.link().kind) {
    fail(ErrorKind::kArgument, "input_model was trained for '{}', whose scores do not suit '{}'",
         earlier.objective, model.objective);
  }
  model.trees = earlier.trees;
  for (size_t feature = 0; feature < model.feature_infos.size(); ++feature) {
    if (model.feature_infos[feature] == kUnusedFeatureInfo)
      model.feature_infos[feature] = earlier.feature_infos[feature];
  }
}

}  // namespace ramet
