#include "boosting/earlier_model.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "features/preparation.h"
#include "io/column_choice.h"
#include "predict/predictor.h"

namespace ramet {
namespace {

InputSchema with_pandas_lists(const Model& model, const Table* given) {
  const PandasLists lists(model);
  if (given == nullptr)
    return lists.schema_with(lists.assign([](size_t) { return PandasLists::Given::kText; }));
  if (!given->schema.has_names()) return model.schema;
  const ColumnMatch match = match_features(given->schema, model.schema, true);
  return lists.schema_with(
      lists.assign([&](size_t feature) { return given_in(*given, match.columns[feature]); }));
}

// For a model that does not store the roles of its columns.
void infer_roles(const Model& model, const Config& config, InputSchema& schema) {
  const std::vector<bool> needed = model.needed_features();
  if (schema.knows_roles) {
    // LightGBM's lists them among its parameters, by names that may since have been respelled.
    const bool has_roles = std::ranges::any_of(schema.columns, [](const auto& entry) {
      return entry.second.role != ColumnRole::kFeature;
    });
    const auto is_listed = [&](const char* name) { return !model.parameter(name).empty(); };
    if (has_roles || std::ranges::none_of(
                         std::array{"ignore_column", "weight_column", "group_column"}, is_listed))
      return;
  }
  schema.knows_roles = true;
  if (config.is_given("ignore_column")) return;
  for (size_t feature = 0; feature < schema.features; ++feature) {
    if (!needed[feature]) schema.columns[feature].role = ColumnRole::kIgnored;
  }
  const std::vector<size_t> unused = schema.features_with(ColumnRole::kIgnored);
  if (unused.empty()) return;
  alert(
      "input_model was trained without {} columns, such as {}. They stay out, unless ignore_column "
      "lists the ones that should",
      unused.size(), in_quotes(schema.feature_name(unused[0])));
}

// The new rows may have columns that the model never saw. Those stay out anyway.
std::string among_known_names(const std::string& choice, const InputSchema& schema) {
  constexpr std::string_view kByName = "name:";
  if (!choice.starts_with(kByName)) return choice;
  const std::string_view list = trim(std::string_view(choice).substr(kByName.size()));
  std::vector<size_t> known;
  for (size_t feature = 0; feature < schema.feature_names.size(); ++feature) {
    const std::string& name = schema.feature_names[feature];
    if (name == list || std::ranges::count(split(list, ','), name, trim) > 0)
      known.push_back(feature);
  }
  return schema.has_names() ? join_numbers(known, ',') : choice;
}

void require_same_preparation(const Config& config, const InputSchema& schema) {
  Preparation wanted = with_missing_of(config, schema.preparation);
  if (config.is_given("hash_feature")) {
    wanted.hashed =
        choose_columns("hash_feature", config.hash_feature, schema.features, schema.feature_names);
  }
  if (!wanted.hashed.empty() && config.is_given("hash_buckets"))
    wanted.buckets = config.hash_buckets;
  if (!wanted.hashed.empty() && config.is_given("hash_seed")) wanted.seed = config.hash_seed;
  if (wanted != schema.preparation) {
    fail(ErrorKind::kArgument,
         "input_model was trained with other values of missing or the hash parameters");
  }
}

void start_from(const Model& model, Table& table) {
  const std::vector<bool> needed = model.needed_features();
  for (size_t feature = 0; feature < needed.size(); ++feature) {
    if (needed[feature] && !table.schema.column(feature).dictionary)
      table.uncoded.push_back(feature);
  }
  Targets& targets = table.targets;
  if (!targets.initial_scores.empty())
    check_offsets(model, targets.initial_scores.size() / table.rows(), table.source);
  targets.add_earlier_scores(predict_table(model, table, "predict_raw_score=true"), model.outputs);
}

}  // namespace

void check_offsets(const Model& model, size_t columns, const std::string& source) {
  if (model.link().is_interval != 0)
    fail(ErrorKind::kData, "{}: an interval cannot start from offsets", source);
  if (!model.takes_offsets(columns)) {
    fail(ErrorKind::kData, "{}: the initial scores do not match the {} outputs of input_model",
         source, model.outputs);
  }
}

void inherit_setting(Config& config, const char* key, const std::string& value) {
  if (!config.is_given(key) && !value.empty()) config.apply({{key, value, "input_model"}});
}

Config with_objective_of(const Model& model, Config config) {
  const auto inherit = [&](const char* key, const std::string& value) {
    inherit_setting(config, key, value);
  };
  const std::string objective = model.objective_name();
  if (!config.is_given("objective") || config.objective == objective) {
    inherit("objective", objective);
    if (model.has_classes()) inherit("num_class", std::to_string(model.outputs));
    for (const char* key : {"sigmoid", "reg_sqrt", "alpha", "fair_c", "poisson_max_delta_step",
                            "tweedie_variance_power", "label_gain", "aft_loss_distribution",
                            "aft_loss_distribution_scale"})
      inherit(key, objective.empty() ? "" : model.parameter(key));
  }
  return config;
}

Config with_parameters_of(const Model& model, Config config) {
  if (model.link().is_interval != 0) {
    fail(
        ErrorKind::kArgument,
        "input_model predicts intervals, which would no longer cover if it changed; train it anew");
  }
  config = with_objective_of(model, std::move(config));
  inherit_setting(config, "monotone_constraints", join_numbers(model.monotone_constraints, ','));
  for (const char* key : {"monotone_constraints_method", "interaction_constraints"})
    inherit_setting(config, key, model.parameter(key));
  return config;
}

InputSchema schema_to_continue(const Model& model, const Config& wanted, const Table* given) {
  InputSchema schema = with_pandas_lists(model, given);
  infer_roles(model, wanted, schema);
  Config config = wanted;
  config.ignore_column = among_known_names(config.ignore_column, schema);
  config.id_column = among_known_names(config.id_column, schema);
  assign_roles(config, schema);
  if (config.is_given("positive_class") && config.positive_class != schema.positive_class)
    fail(ErrorKind::kArgument, "input_model was trained with another positive_class");
  require_same_preparation(config, schema);

  const std::vector<bool> needed = model.needed_features();
  const auto refuse = [&](size_t feature, std::string_view change) {
    fail(ErrorKind::kArgument, "input_model uses the feature {}, so it cannot be {}",
         in_quotes(schema.feature_name(feature)), change);
  };
  for (const auto& [feature, column] : schema.columns) {
    if (needed[feature] && column.role != ColumnRole::kFeature)
      refuse(feature, "ignored, or given another role");
  }
  for (const size_t feature : choose_columns("categorical_feature", config.categorical_feature,
                                             schema.features, schema.feature_names)) {
    if (schema.column(feature).type == ColumnType::kCategory) continue;
    if (needed[feature]) refuse(feature, "made categorical");
    schema.columns[feature].type = ColumnType::kCategory;
  }
  return schema;
}

TableHook hook_to_continue(const Model& model, const Config& config) {
  return {[&model, config](const Table* given) { return schema_to_continue(model, config, given); },
          model.needed_features(), [&model](Table& table) { start_from(model, table); }};
}

std::vector<double> predict_table(const Model& model, const Table& table,
                                  const std::string& parameters) {
  const Predictor predictor(model, Config("device_type=cpu " + parameters));
  const CategoryCoder coder(table.schema);
  HostRows rows(
      predictor.compiled(),
      prepare_batches(table.batches, table.schema, table.schema.preparation, table.columns),
      table.columns, &coder);
  std::vector<double> results(rows.size() * predictor.width());
  predictor.predict(rows, 0, rows.size(), results.data());
  return results;
}

}  // namespace ramet
