#include "boosting/earlier_model.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "network/exact_sum.h"
#include "predict/predictor.h"
#include "treelearner/cpu/host_gradients.h"
#include "treelearner/split_settings.h"

namespace ramet {
namespace {

// Row after row.
std::vector<double> predict_table(const Model& model, const Table& table,
                                  const std::string& parameters) {
  const Predictor predictor(model, Config(parameters));
  std::vector<size_t> starts{0};
  for (const auto& batch : table.batches)
    starts.push_back(starts.back() + batch->rows() * predictor.values_per_row());
  std::vector<double> results(starts.back());
  parallel_for(table.batches.size(), [&](size_t i) {
    predictor.predict(*table.batches[i], table.columns, results.data() + starts[i]);
  });
  return results;
}

void require_same_features(const Model& model, const Table& table) {
  const Schema& schema = model.schema;
  const std::vector<bool> needed = model.needed_features();
  if (table.schema.features != schema.features) {
    fail(ErrorKind::kData, "{} has {} features, but input_model has {}", table.source,
         table.schema.features, schema.features);
  }
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const auto spelled = [&](const Schema& names) {
      std::string name = names.feature_name(feature);
      std::ranges::replace(name, ' ', '_');
      return name;
    };
    const auto dictionary = schema.dictionaries.find(feature);
    const bool was_text = dictionary != schema.dictionaries.end() && dictionary->second.is_text;
    const bool is_renamed =
        schema.has_names() && table.schema.has_names() && spelled(schema) != spelled(table.schema);
    if (needed[feature] &&
        (is_renamed || table.columns[feature] == kNoColumn || table.is_text(feature) != was_text)) {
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

void start_from(const Model& model, Table& table) {
  // LibSVM rows may simply lack the last features.
  for (Schema& schema = table.schema; table.is_sparse() && schema.features < model.schema.features;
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

Model refit(Model model, Table table, const Config& config) {
  const auto is_linear = [](const Tree& tree) { return !tree.linear.empty(); };
  if (model.averages_rounds || std::ranges::any_of(model.trees, is_linear) ||
      config.objective == "custom") {
    fail(ErrorKind::kArgument,
         "task=refit takes boosted trees with constant leaves, and a built-in objective");
  }
  Dataset data(std::make_shared<Binning>(Binning{table.schema, {}, {}}), Layout({}, {}),
               table.rows());
  data.targets = table.targets;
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
    const std::vector<double> leaves = predict_table(
        model, table,
        fmt::format("predict_leaf_index=true start_iteration_predict={} num_iteration_predict=1",
                    round));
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
