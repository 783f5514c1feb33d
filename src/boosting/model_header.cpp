#include "boosting/model_header.h"

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "io/column_choice.h"
#include "metric/metric.h"

namespace ramet {
namespace {

std::string feature_info(const BinMapper& mapper) {
  if (mapper.is_categorical()) return "-1:" + join_numbers(mapper.categories(), ':');
  return fmt::format("[{}:{}]", mapper.lowest(), mapper.highest());
}

// The parameters that read the same table in the same way again.
Settings column_settings(const Binning& binning, bool derives_features) {
  const InputSchema& schema = binning.schema;
  Settings settings;
  const auto add = [&](const char* key, std::string value) {
    settings.push_back({key, std::move(value), {}});
  };
  const auto add_choice = [&](const char* key, const std::vector<size_t>& features) {
    if (!features.empty()) add(key, choice_of(features, schema));
  };
  if (schema.label_columns() != std::vector<size_t>{0}) {
    const bool has_names = std::ranges::all_of(schema.labels, [&](const LabelColumn& label) {
      return is_safe_in_parameters(label.name) &&
             std::ranges::count(schema.feature_names, label.name) == 0;
    });
    add("label_column", has_names ? "name:" + join(schema.label_names(), ",")
                                  : join_numbers(schema.label_columns(), ','));
  }
  for (const RoleParameter& parameter : kRoleParameters)
    add_choice(parameter.name, schema.features_with(parameter.role));
  add_choice("ignore_column", schema.features_with(ColumnRole::kIgnored));
  add_choice("id_column", schema.id_features());
  if (!schema.positive_class.empty() && escaped(schema.positive_class) == schema.positive_class)
    add("positive_class", schema.positive_class);
  const Preparation& preparation = schema.preparation;
  add_choice("hash_feature", preparation.hashed);
  if (!preparation.hashed.empty()) {
    add("hash_buckets", std::to_string(preparation.buckets));
    add("hash_seed", std::to_string(preparation.seed));
  }
  const auto columns_with = [&](ColumnContent content) {
    std::vector<size_t> found;
    for (const auto& [feature, column] : schema.columns) {
      if (column.content == content) found.push_back(feature);
    }
    return found;
  };
  if (derives_features) add_choice("text_feature", columns_with(ColumnContent::kFreeText));
  add_choice("date_feature", columns_with(ColumnContent::kDate));
  if (preparation.missing) add("missing", fmt::format("{}", *preparation.missing));
  if (schema.decimal_mark == ',') add("decimal_mark", "comma");
  std::set<DateOrder> orders;
  for (const auto& entry : schema.columns) orders.insert(entry.second.date_order);
  orders.erase(DateOrder::kUnknown);
  if (orders.size() == 1) add("date_format", std::string(name_of(*orders.begin())));

  std::vector<u32> categorical;
  for (const BinnedFeature& feature : binning.features) {
    if (feature.mapper.is_categorical()) categorical.push_back(feature.index);
  }
  add("categorical_feature", join_numbers(categorical, ','));
  return settings;
}

// The whole model is monotone only where its earlier trees are too.
void keep_common_constraints(const Model& earlier, Model& model) {
  const std::vector<bool> used = earlier.used_features();
  for (size_t feature = 0; feature < model.monotone_constraints.size(); ++feature) {
    int& direction = model.monotone_constraints[feature];
    const int before =
        earlier.monotone_constraints.empty() ? 0 : earlier.monotone_constraints[feature];
    if (direction == 0 || direction == before || !used[feature]) continue;
    alert(
        "monotone_constraints: the trees of input_model do not obey the one on {}, so only the new "
        "trees will",
        in_quotes(model.schema.feature_name(feature)));
    direction = 0;
  }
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
  model.version = RAMET_VERSION;
  model.outputs = objective.outputs();
  model.averages_rounds = config.boosting == "rf";
  model.monotone_constraints = config.monotone_constraints;
  model.feature_infos.resize(binning.schema.features, std::string(kUnusedFeatureInfo));
  for (const BinnedFeature& feature : (binning.base ? *binning.base : binning).features)
    model.feature_infos[feature.index] = feature_info(feature.mapper);

  describe_training(config, binning, objective, model);
  return model;
}

void describe_training(const Config& config, const Binning& binning, const Objective& objective,
                       Model& model) {
  model.objective = objective.description();
  model.listed_importance = static_cast<Importance>(config.saved_feature_importance_type);
  Config effective = config;
  effective.num_class = static_cast<int>(objective.outputs() / objective.parts());
  effective.metric = MetricSettings(config, objective).names;
  std::erase_if(effective.interaction_constraints, [](char c) { return c <= ' '; });
  model.parameters = settings_with_role(effective, Role::kModel);
  const bool has_preset =
      !config.follows_lightgbm && (config.preset == "good" || config.preset == "best");
  // The members of a blend have parameters of their own, wherever the user gave none.
  std::erase_if(model.parameters, [&](const Setting& setting) {
    if (setting.key == "preset") return !has_preset;
    return config.preset == "best" && !config.is_given(setting.key) && setting.key != "objective" &&
           setting.key != "num_class";
  });
  const auto list_if_given = [&](const char* key) {
    if (config.is_given(key))
      model.parameters.push_back({key, find_parameter(key)->text(config), {}});
  };
  if (config.preset == "best") list_if_given("trials");
  // Folds shape a blend and an interval.
  if (config.preset == "best" || config.interval > 0)
    std::ranges::for_each(std::array{"nfold", "cv_folds", "cv_shuffle", "cv_seed"}, list_if_given);
  model.parameters.insert(model.parameters.end(), binning.settings.begin(), binning.settings.end());
  // LightGBM warns of parameters that it lacks, so they are listed only where they matter.
  std::erase_if(model.parameters, [](const Setting& setting) {
    constexpr std::string_view kOurs[] = {
        "num_parallel_tree", "grow_policy", "cat_encoding",          "multi_strategy",
        "max_channels",      "interval",    "aft_loss_distribution", "aft_loss_distribution_scale"};
    return std::ranges::count(kOurs, setting.key) > 0 &&
           setting.value == find_parameter(setting.key)->default_text;
  });
  std::ranges::move(column_settings(binning.base ? *binning.base : binning, has_preset),
                    std::back_inserter(model.parameters));
}

void continue_from(const Model& earlier, Model& model) {
  if (earlier.averages_rounds)
    fail(ErrorKind::kArgument, "input_model is a random forest, to which no trees can be added");
  if (earlier.outputs != model.outputs || earlier.link().kind != model.link().kind ||
      earlier.link().quantiles != model.link().quantiles) {
    fail(ErrorKind::kArgument, "input_model was trained for '{}', whose scores do not suit '{}'",
         earlier.objective, model.objective);
  }
  model.trees = earlier.trees;
  // If the dataset has derived features, they start with the earlier model's.
  if (model.schema.derived.size() < earlier.schema.derived.size())
    model.schema.derived = earlier.schema.derived;
  keep_common_constraints(earlier, model);
  // Unless they have become dictionaries, the lists of a LightGBM model hold for the new trees too.
  if (model.schema.has_codes_of(earlier.schema)) model.pandas_lists = earlier.pandas_lists;
  for (size_t feature = 0; feature < model.feature_infos.size(); ++feature) {
    if (model.feature_infos[feature] == kUnusedFeatureInfo)
      model.feature_infos[feature] = earlier.feature_infos[feature];
  }
}

}  // namespace ramet
