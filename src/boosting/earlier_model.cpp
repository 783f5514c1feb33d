#include "boosting/earlier_model.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "features/preparation.h"
#include "network/exact_sum.h"
#include "predict/predictor.h"
#include "treelearner/cpu/host_gradients.h"
#include "treelearner/split_settings.h"

namespace ramet {
namespace {

// Row after row.
std::vector<double> predict_table(const Model& model, const Table& table,
                                  const std::string& parameters) {
  const Predictor predictor(model, Config("device_type=cpu " + parameters));
  const RowBatches batches =
      prepare_batches(table.batches, model.schema, model.schema.preparation, table.columns);
  HostRows rows(predictor.compiled(), batches, table.columns);
  std::vector<double> results(rows.size() * predictor.width());
  predictor.predict(rows, 0, rows.size(), results.data());
  return results;
}

void require_same_features(const Model& model, const Table& table) {
  const InputSchema& schema = model.schema;
  const std::vector<bool> needed = model.needed_features();
  if (table.schema.features != schema.features) {
    fail(ErrorKind::kData, "{} has {} features, but input_model has {}", table.source,
         table.schema.features, schema.features);
  }
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const auto spelled = [&](const InputSchema& names) {
      std::string name = names.feature_name(feature);
      std::ranges::replace(name, ' ', '_');
      return name;
    };
    const bool is_retyped = !table.batches.empty() && !schema.preparation.is_hashed(feature) &&
                            table.is_text(feature) != schema.is_text(feature);
    const bool is_renamed =
        schema.has_names() && table.schema.has_names() && spelled(schema) != spelled(table.schema);
    if (needed[feature] && (is_renamed || table.columns[feature] == kNoColumn || is_retyped)) {
      fail(ErrorKind::kData,
           "{}: feature {} of input_model, {}, is moved, ignored or of another type", table.source,
           feature, in_quotes(schema.feature_name(feature)));
    }
  }
}

void adopt_classes(const Model& model, Table& table) {
  const std::vector<std::string>& known = model.schema.classes;
  if (known.empty() || table.schema.classes.empty()) return;
  std::vector<float> numbers;
  for (const std::string& name : table.schema.classes) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end())
      fail(ErrorKind::kData, "{}: {} is not a class of input_model", table.source, in_quotes(name));
    numbers.push_back(static_cast<float>(found - known.begin()));
  }
  for (float& label : table.targets.labels) label = numbers[static_cast<size_t>(label)];
  table.schema.classes = known;
}

}  // namespace

Config with_objective_of(const Model& model, Config config) {
  if (config.is_given("objective") || model.objective.empty()) return config;
  Settings settings{{"objective", std::string(split(model.objective, ' ')[0]), "input_model"},
                    {"num_class", std::to_string(model.outputs), "input_model"}};
  for (const char* key : {"sigmoid", "reg_sqrt", "alpha", "fair_c", "poisson_max_delta_step",
                          "tweedie_variance_power"}) {
    const auto saved = std::ranges::find(model.parameters, key, &Setting::key);
    if (saved != model.parameters.end() && !config.is_given(key)) settings.push_back(*saved);
  }
  config.apply(settings);
  return config;
}

Config with_preparation_of(const Model& model, Config config) {
  const Preparation& preparation = model.schema.preparation;
  Settings settings;
  if (preparation.missing)
    settings.push_back({"missing", fmt::format("{}", *preparation.missing), {}});
  if (!preparation.hashed.empty()) {
    settings.push_back({"hash_feature", join_numbers(preparation.hashed, ','), {}});
    settings.push_back({"hash_buckets", std::to_string(preparation.buckets), {}});
    settings.push_back({"hash_seed", std::to_string(preparation.seed), {}});
  }
  std::erase_if(settings, [&](const Setting& setting) { return config.is_given(setting.key); });
  config.apply(settings);
  return config;
}

void start_from(const Model& model, Table& table) {
  if (table.schema.preparation != model.schema.preparation)
    fail(ErrorKind::kArgument,
         "input_model was trained with other values of missing or the hash parameters");
  // LibSVM rows may simply lack the last features.
  for (InputSchema& schema = table.schema;
       (table.is_sparse() || table.batches.empty()) && schema.features < model.schema.features;
       ++schema.features) {
    table.columns.push_back(schema.features);
  }
  require_same_features(model, table);
  adopt_classes(model, table);
  table.schema.dictionaries = model.schema.dictionaries;
  for (size_t feature = 0; feature < model.feature_infos.size(); ++feature) {
    const std::string& info = model.feature_infos[feature];
    if (info == kUnusedFeatureInfo) continue;
    if (!model.schema.dictionaries.contains(feature)) table.uncoded.push_back(feature);
    const bool was_categorical = !info.starts_with('[');
    const auto place = std::ranges::lower_bound(table.categorical, feature);
    if (was_categorical && (place == table.categorical.end() || *place != feature))
      table.categorical.insert(place, feature);
  }

  const size_t rows = table.rows();
  std::vector<double>& scores = table.targets.initial_scores;
  if (!scores.empty() && scores.size() != rows * model.outputs) {
    fail(ErrorKind::kData, "{}: the initial scores do not match the {} outputs of input_model",
         table.source, model.outputs);
  }
  scores.resize(rows * model.outputs);
  const std::vector<double> raw = predict_table(model, table, "predict_raw_score=true");
  for (size_t i = 0; i < raw.size(); ++i)
    scores[i % model.outputs * rows + i / model.outputs] += raw[i];
}

Model refit(Model model, const Table& table, const Config& config) {
  const Model old = model;
  return refit(std::move(model), table.targets, config, [&](size_t round) {
    return predict_table(
        old, table,
        fmt::format("predict_leaf_index=true start_iteration_predict={} num_iteration_predict=1",
                    round));
  });
}

Model refit(Model model, const Targets& targets, const Config& config,
            FunctionRef<std::vector<double>(size_t round)> leaves_of) {
  const auto is_linear = [](const Tree& tree) { return !tree.linear.empty(); };
  if (model.averages_rounds || std::ranges::any_of(model.trees, is_linear) ||
      config.objective == "custom") {
    fail(ErrorKind::kArgument,
         "task=refit takes boosted trees with constant leaves, and a built-in objective");
  }
  Dataset data(std::make_shared<Binning>(Binning{model.schema, {}, {}}), Layout({}, {}),
               targets.labels.size());
  data.targets = targets;
  const Objective objective(config, data, single_process());
  std::vector<double> scores = data.targets.initial_scores;
  if (objective.outputs() != model.outputs ||
      (!scores.empty() && scores.size() != data.rows * model.outputs)) {
    fail(ErrorKind::kArgument,
         "the objective or the initial scores do not match the {} outputs of input_model",
         model.outputs);
  }
  scores.resize(data.rows * model.outputs);
  const SplitRules rules = SplitSettings::rules_of(config);
  std::vector<GradientPair> pairs(scores.size());
  for (size_t round = 0; round < model.rounds(); ++round) {
    compute_host_gradients(objective, data, round, scores, pairs);
    const std::vector<double> leaves = leaves_of(round);
    for (size_t output = 0; output < model.outputs; ++output) {
      Tree& tree = model.trees[round * model.outputs + output];
      const auto leaf_of = [&](size_t row) {
        return static_cast<size_t>(leaves[row * model.outputs + output]);
      };
      const std::vector<Moments> sums =
          sum_by_group(std::span(pairs).subspan(output * data.rows, data.rows), tree.leaves.size(),
                       single_process(), leaf_of);
      for (size_t leaf = 0; leaf < sums.size(); ++leaf) {
        const double fitted = newton_output(sums[leaf], &rules, rules.lambda_l2) * tree.shrinkage;
        double& value = tree.leaves[leaf].value;
        value = config.refit_decay_rate * value + (1 - config.refit_decay_rate) * fitted;
      }
      for (size_t row = 0; row < data.rows; ++row)
        scores[output * data.rows + row] += tree.leaves[leaf_of(row)].value;
    }
  }
  return model;
}

}  // namespace ramet
