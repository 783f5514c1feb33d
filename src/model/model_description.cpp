#include "model/model_description.h"

#include <fmt/format.h>

#include "common/text.h"
#include "config/parameter_table.h"
#include "io/schema_json.h"
#include "model/model_file.h"

namespace ramet {
namespace {

std::string listed(std::vector<std::string> words) {
  constexpr size_t kMostShown = 20;
  const size_t count = words.size();
  words.resize(std::min(count, kMostShown));
  return escaped(join(words, ", ")) +
         (count > kMostShown ? fmt::format(" and {} more", count - kMostShown) : "");
}

std::string describe_columns(const Model& model) {
  const InputSchema& schema = model.schema;
  const Json summary = schema_summary(schema);
  const std::vector<bool> used = model.used_features();
  const std::vector<bool> needed = model.needed_features();
  std::string text = "columns:\n";
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const InputColumn& column = schema.column(feature);
    const bool is_feature = column.role == ColumnRole::kFeature;
    std::string kind = summary[is_feature ? "types" : "roles"][feature];
    if (column.content == ColumnContent::kFreeText) kind = "free text";
    if (schema.preparation.is_hashed(feature)) kind = "hashed";
    if (column.is_copied) kind = "id";
    const char* use = used[feature]                        ? "needed"
                      : needed[feature]                    ? "needed, though no tree reads it"
                      : column.role == ColumnRole::kOffset ? "added to the score"
                      : column.is_copied                   ? "copied into predictions"
                                                           : "not needed";
    text += fmt::format("  {:<24} {:<10} {}\n", escaped(schema.feature_name(feature)), kind, use);
  }
  return text;
}

}  // namespace

std::string describe_model(const Model& model) {
  const InputSchema& schema = model.schema;
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("{}: {}\n", name, value);
  };
  add("objective", model.objective.empty() ? "custom" : escaped(model.objective));
  add("label", schema.has_label_names() ? listed(schema.label_names()) : "");
  add("classes", listed(model.class_names()));
  if (!model.has_classes()) add("outputs", listed(model.output_names()));
  add("size", fmt::format("{} rounds, {} trees, {} derived features", model.rounds(),
                          model.trees.size(), schema.derived.size()));
  add("made by", model.version.empty() ? "LightGBM, or Ramet 0.1.0" : "Ramet " + model.version);
  add("data fingerprint", model.data_fingerprint);
  add("trees fingerprint", hash_of_trees(model));
  text += describe_columns(model) + "parameters that differ from LightGBM's defaults:\n";
  for (const Setting& setting : model.parameters) {
    const Parameter* parameter = find_parameter(setting.key);
    if (parameter != nullptr && !setting.value.empty() &&
        setting.value != parameter->text(Config()))
      text += fmt::format("  {} = {}\n", escaped(setting.key), escaped(setting.value));
  }
  return text;
}

}  // namespace ramet
