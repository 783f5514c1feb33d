#include "io/feature_match.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

bool has_numbers(const Table& table, size_t column) {
  std::vector<double> values;
  return std::ranges::any_of(table.batches, [&](const auto& batch) {
    values.resize(batch->rows());
    batch->read_numbers(column, 0, values);
    return !std::ranges::all_of(values, [](double value) { return std::isnan(value); });
  });
}

bool has_words(const Table& table, size_t column) {
  return std::ranges::any_of(
      table.batches, [&](const auto& batch) { return !batch->text(column)->bytes.empty(); });
}

}  // namespace

NamedColumns::NamedColumns(std::span<const std::string> names) {
  for (size_t column = 0; column < names.size(); ++column) {
    columns_.emplace(names[column], column);
    // LightGBM's models spell blanks as underscores.
    std::string spelled = names[column];
    std::ranges::replace(spelled, ' ', '_');
    if (spelled != names[column]) respelled_.emplace(spelled, column);
  }
}

size_t NamedColumns::take(const std::string& name) {
  for (auto* columns : {&columns_, &respelled_}) {
    const auto found = columns->lower_bound(name);
    if (found != columns->end() && found->first == name) return columns->extract(found).mapped();
  }
  return kNoColumn;
}

void refuse_absent_feature(std::string_view source, const std::string& name) {
  fail(ErrorKind::kData, "{} has no column for the feature {}", source, in_quotes(name));
}

std::vector<size_t> match_features(const InputSchema& given, const InputSchema& known,
                                   const std::vector<bool>& is_needed, bool checks_shape) {
  const bool by_name = given.has_names() && known.has_names();
  if (!by_name && checks_shape && given.features != known.features) {
    fail(ErrorKind::kData, "the table has {} columns, but the model has {} features",
         given.features, known.features);
  }
  NamedColumns named(given.feature_names);
  std::vector<size_t> columns(known.features, kNoColumn);
  for (size_t feature = 0; feature < known.features; ++feature) {
    const size_t column = by_name ? named.take(known.feature_names[feature]) : feature;
    if (!is_needed[feature]) continue;
    if (column == kNoColumn) refuse_absent_feature("the table", known.feature_names[feature]);
    if (column < given.features) columns[feature] = column;
  }
  return columns;
}

Table matched_table(Table table, const InputSchema& known, const std::vector<bool>& is_needed,
                    bool checks_shape) {
  table.columns = match_features(table.schema, known, is_needed, checks_shape);
  for (size_t feature = 0; feature < known.features; ++feature) {
    const size_t column = table.columns[feature];
    if (column == kNoColumn || known.preparation.is_hashed(feature)) continue;
    // Numbers for a text feature are its codes, but a table with names is more likely mistyped.
    const bool is_mistyped =
        table.is_text(feature)
            ? !known.is_text(feature) && has_words(table, column)
            : known.is_text(feature) && table.schema.has_names() && has_numbers(table, column);
    if (is_mistyped) {
      fail(ErrorKind::kData, "the feature {} is {} here, but was {} in training",
           in_quotes(known.feature_name(feature)), table.is_text(feature) ? "text" : "numeric",
           table.is_text(feature) ? "numeric" : "text");
    }
    if (table.is_sparse() && column != feature)
      fail(ErrorKind::kData, "the columns of a sparse table must be in the model's order");
  }
  table.schema.features = known.features;
  table.schema.feature_names = known.feature_names;
  table.categorical.clear();
  return table;
}

}  // namespace ramet
