#include "io/input_schema.h"

#include "io/cells.h"

namespace ramet {

Dictionary::Numerals numerals_among(const std::vector<std::string>& words) {
  const auto is_numeral = [](const std::string& word) { return exact_number(word).has_value(); };
  return std::ranges::any_of(words, is_numeral) ? Dictionary::Numerals::kSome
                                                : Dictionary::Numerals::kNone;
}

bool Dictionary::is_part_of(const Dictionary& other) const {
  for (size_t code = 0; code < size(); ++code) {
    if (is_blank(code)) continue;
    if (is_text != other.is_text || code >= other.size()) return false;
    if (is_text ? words[code] != other.words[code] : numbers[code] != other.numbers[code])
      return false;
  }
  return true;
}

std::string InputSchema::feature_name(size_t feature) const {
  if (feature < feature_names.size()) return feature_names[feature];
  if (feature < features || feature >= all_features()) return "Column_" + std::to_string(feature);
  std::string name = "derived_" + std::to_string(feature - features) + "_of";
  for (const size_t source : sources_of(feature)) name += '_' + feature_name(source);
  return name;
}

std::vector<size_t> InputSchema::label_columns() const {
  std::vector<size_t> indices(labels.size());
  std::ranges::transform(labels, indices.begin(), &LabelColumn::index);
  return indices;
}

std::vector<std::string> InputSchema::label_names() const {
  std::vector<std::string> names(labels.size());
  std::ranges::transform(labels, names.begin(), &LabelColumn::name);
  return names;
}

std::string InputSchema::output_name(size_t targets, size_t target,
                                     const std::string& quantile) const {
  if (targets == 1) return quantile;
  const bool are_named = labels.size() == targets && has_label_names();
  return (are_named ? labels[target].name : std::to_string(target)) +
         (quantile.empty() ? "" : " " + quantile);
}

std::vector<size_t> InputSchema::sources_of(size_t feature) const {
  if (!is_derived(feature)) return {feature};
  std::vector<size_t> sources;
  for (const u32 operand : derivation(feature).operands())
    std::ranges::copy(sources_of(operand), std::back_inserter(sources));
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
  return sources;
}

const InputColumn& InputSchema::column(size_t feature) const {
  static const InputColumn plain;
  const auto found = columns.find(feature);
  return found == columns.end() ? plain : found->second;
}

std::vector<size_t> InputSchema::features_with(ColumnRole role) const {
  std::vector<size_t> found;
  for (const auto& [feature, column] : columns) {
    if (column.role == role) found.push_back(feature);
  }
  return found;
}

std::vector<size_t> InputSchema::id_features() const {
  std::vector<size_t> found;
  for (const auto& [feature, column] : columns) {
    if (column.is_copied) found.push_back(feature);
  }
  return found;
}

std::optional<size_t> InputSchema::feature_with(ColumnRole role) const {
  const std::vector<size_t> found = features_with(role);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

bool InputSchema::has_codes_of(const InputSchema& other) const {
  const auto agrees = [&](const auto& entry) {
    const std::optional<Dictionary>& ours = column(entry.first).dictionary;
    const std::optional<Dictionary>& theirs = other.column(entry.first).dictionary;
    return ours && theirs ? ours->is_part_of(*theirs) : !ours && !theirs;
  };
  return std::ranges::all_of(columns, agrees) && std::ranges::all_of(other.columns, agrees);
}

}  // namespace ramet
