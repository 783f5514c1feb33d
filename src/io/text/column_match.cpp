#include "io/text/column_match.h"

#include <numeric>
#include <set>

#include "common/error.h"
#include "common/text.h"
#include "io/column_choice.h"
#include "io/text/libsvm_parser.h"

namespace ramet {
namespace {

// The number of columns that hold features or the label.
size_t count_columns(const TextLayout& layout, const std::string& path, const InputSchema& schema,
                     size_t labels, const Config& config, bool needs_label) {
  size_t columns = layout.columns;
  const auto ends_empty = [&] {
    return layout.names.empty() && layout.heads[columns - 1].present() == 0;
  };
  // A delimiter at the end of every line makes no column.
  while (columns > schema.features + labels && ends_empty()) --columns;
  if (labels == 1 && columns == schema.features + 1 && ends_empty() && !needs_label &&
      config.label_column.empty()) {
    fail(ErrorKind::kData,
         "{}: the last column is empty, so either the file has a label or its lines end in a "
         "delimiter; set label_column={} for the first, or remove those delimiters",
         path, schema.labels[0].index);
  }
  return columns;
}

ColumnMatch match_by_position(const TextLayout& layout, const std::string& path,
                              const InputSchema& schema, const Config& config, bool needs_label) {
  const bool can_choose = !layout.names.empty() || !config.label_column.starts_with("name:");
  const std::string choice = can_choose ? config.label_column : "";
  const size_t labels = choice.empty() ? schema.labels.size() : split(choice, ',').size();
  const size_t columns = count_columns(layout, path, schema, labels, config, needs_label);
  ColumnMatch match{{}, std::vector(schema.features, kNoColumn)};
  if (columns != schema.features) {
    match.labels = choice.empty() ? schema.label_columns()
                                  : choose_label_columns(choice, columns, layout.names);
    if (columns != schema.features + match.labels.size() &&
        (needs_label || !config.predict_disable_shape_check)) {
      fail(ErrorKind::kData, "{} has {} columns, but {} features are expected, with or without {}",
           path, columns, schema.features,
           labels == 1 ? "a label" : fmt::format("{} labels", labels));
    }
  }
  const std::set<size_t> skipped(match.labels.begin(), match.labels.end());
  for (size_t column = 0, feature = 0; column < columns && feature < schema.features; ++column) {
    if (!skipped.contains(column)) match.columns[feature++] = column;
  }
  if (skipped.lower_bound(columns) != skipped.end()) match.labels.clear();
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

ColumnMatch match_columns(const TextLayout& layout, const std::string& path,
                          const InputSchema& schema, const Config& config, bool needs_label) {
  if (layout.is_libsvm) {
    ColumnMatch match{{kLibsvmLabel}, std::vector<size_t>(schema.features)};
    std::iota(match.columns.begin(), match.columns.end(), 0);
    return match;
  }
  if (layout.columns == 0) fail(ErrorKind::kData, "{} has no rows", path);
  if (!schema.has_names() || layout.names.empty())
    return match_by_position(layout, path, schema, config, needs_label);

  ColumnMatch match = match_by_name(layout.names, schema);
  const bool has_own_labels = !match.labels.empty() && schema.has_label_names();
  if (needs_label && !config.label_column.empty() &&
      (!has_own_labels || config.label_column.starts_with("name:")))
    match.labels = choose_label_columns(config.label_column, layout.columns, layout.names);
  // A model from a frame, or from LightGBM, has no name for its label: it is the column left over.
  if (match.labels.empty() && !schema.has_label_names() && layout.columns == schema.features + 1) {
    std::vector<bool> is_taken(layout.columns + 1);
    for (const size_t column : match.columns) is_taken[std::min(column, layout.columns)] = true;
    if (!is_taken.back())
      match.labels.push_back(std::ranges::find(is_taken, false) - is_taken.begin());
  }
  if (needs_label && std::ranges::find_first_of(match.columns, match.labels) != match.columns.end())
    fail(ErrorKind::kArgument, "label_column={}: that is a feature of the model",
         config.label_column);
  return match;
}

ColumnMatch match_labelled_columns(const TextLayout& layout, const std::string& path,
                                   const InputSchema& schema, const Needs& needs,
                                   const Config& config) {
  ColumnMatch match = match_columns(layout, path, schema, config, true);
  match.keep_needed(schema, needs, path);
  if (match.labels.empty()) {
    fail(ErrorKind::kData, "{} has no column for {}{}", path,
         schema.labels.size() == 1 ? "the label" : "one of the labels",
         schema.has_label_names() ? " " + in_quotes(join(schema.label_names(), ", "))
                                  : "; set label_column");
  }
  return match;
}

TextLayout layout_of_header(std::vector<std::string> names) {
  TextLayout layout;
  layout.columns = names.size();
  layout.names = std::move(names);
  return layout;
}

std::vector<CellType> prepare_to_read(TextFile& file, const InputSchema& schema,
                                      const ColumnMatch& match, const Config& config) {
  if (file.layout().is_libsvm) return {};
  std::vector types(file.layout().columns, CellType::kSkipped);
  for (const size_t column : match.labels)
    types[column] = schema.classes.empty() ? CellType::kNumber : CellType::kText;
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
