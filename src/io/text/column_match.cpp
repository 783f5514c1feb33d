#include "io/text/column_match.h"

#include <numeric>

#include "common/error.h"
#include "io/column_choice.h"
#include "io/text/libsvm_parser.h"

namespace ramet {
namespace {

// The number of columns that hold features or the label.
size_t count_columns(const TextFile& file, const InputSchema& schema, const Config& config,
                     bool needs_label) {
  const TextLayout& layout = file.layout();
  size_t columns = layout.columns;
  const auto ends_empty = [&] {
    return layout.names.empty() && layout.heads[columns - 1].present() == 0;
  };
  // A delimiter at the end of every line makes no column.
  while (columns > schema.features + 1 && ends_empty()) --columns;
  if (columns == schema.features + 1 && ends_empty() && !needs_label &&
      config.label_column.empty()) {
    fail(ErrorKind::kData,
         "{}: the last column is empty, so either the file has a label or its lines end in a "
         "delimiter; set label_column={} for the first, or remove those delimiters",
         file.path(), schema.label_index);
  }
  return columns;
}

ColumnMatch match_by_position(const TextFile& file, const InputSchema& schema, const Config& config,
                              bool needs_label) {
  const TextLayout& layout = file.layout();
  const size_t columns = count_columns(file, schema, config, needs_label);
  ColumnMatch match{kNoColumn, std::vector(schema.features, kNoColumn)};
  if (columns != schema.features) {
    if (columns != schema.features + 1 && (needs_label || !config.predict_disable_shape_check)) {
      fail(ErrorKind::kData,
           "{} has {} columns, but {} features are expected, with or without a label", file.path(),
           columns, schema.features);
    }
    const bool can_choose = !layout.names.empty() || !config.label_column.starts_with("name:");
    match.label =
        choose_column("label_column", can_choose ? config.label_column : "", columns, layout.names)
            .value_or(schema.label_index);
  }
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const size_t column = feature < match.label ? feature : feature + 1;
    if (column < columns) match.columns[feature] = column;
  }
  if (match.label >= columns) match.label = kNoColumn;
  return match;
}

CellType type_of(const InputSchema& schema, size_t feature) {
  const InputColumn& column = schema.column(feature);
  if (column.role != ColumnRole::kFeature)
    return column.holds_ids() ? CellType::kText : CellType::kNumber;
  if (schema.preparation.is_hashed(feature)) return CellType::kId;
  const bool is_text =
      column.has_words() || column.type == ColumnType::kDate || column.type == ColumnType::kTime;
  return is_text ? CellType::kText : CellType::kNumber;
}

}  // namespace

ColumnMatch match_columns(const TextFile& file, const InputSchema& schema, const Config& config,
                          bool needs_label) {
  const TextLayout& layout = file.layout();
  if (layout.is_libsvm) {
    ColumnMatch match{kLibsvmLabel, std::vector<size_t>(schema.features)};
    std::iota(match.columns.begin(), match.columns.end(), 0);
    return match;
  }
  if (layout.columns == 0) fail(ErrorKind::kData, "{} has no rows", file.path());
  if (!schema.has_names() || layout.names.empty())
    return match_by_position(file, schema, config, needs_label);

  ColumnMatch match = match_by_name(layout.names, schema);
  const bool has_own_label = match.label != kNoColumn && !schema.label_name.empty();
  if (needs_label && (!has_own_label || config.label_column.starts_with("name:"))) {
    match.label = choose_column("label_column", config.label_column, layout.columns, layout.names)
                      .value_or(match.label);
  }
  // A model from a frame, or from LightGBM, has no name for its label: it is the column left over.
  if (match.label == kNoColumn && schema.label_name.empty() &&
      layout.columns == schema.features + 1) {
    std::vector<bool> is_taken(layout.columns + 1);
    for (const size_t column : match.columns) is_taken[std::min(column, layout.columns)] = true;
    if (!is_taken.back()) match.label = std::ranges::find(is_taken, false) - is_taken.begin();
  }
  if (needs_label && match.label != kNoColumn && std::ranges::count(match.columns, match.label) > 0)
    fail(ErrorKind::kArgument, "label_column={}: that is a feature of the model",
         config.label_column);
  return match;
}

std::vector<CellType> prepare_to_read(TextFile& file, const InputSchema& schema,
                                      const ColumnMatch& match, const Config& config) {
  if (file.layout().is_libsvm) return {};
  std::vector types(file.layout().columns, CellType::kSkipped);
  if (match.label != kNoColumn)
    types[match.label] = schema.classes.empty() ? CellType::kNumber : CellType::kText;
  for (size_t feature = 0; feature < schema.features; ++feature) {
    if (match.columns[feature] != kNoColumn)
      types[match.columns[feature]] = type_of(schema, feature);
  }
  std::vector<size_t> numeric;
  for (size_t column = 0; column < types.size(); ++column) {
    if (types[column] == CellType::kNumber) numeric.push_back(column);
  }
  file.settle_decimal_mark(numeric, config, schema.decimal_mark);
  return types;
}

}  // namespace ramet
