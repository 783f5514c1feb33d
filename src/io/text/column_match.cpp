#include "io/text/column_match.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "io/column_choice.h"
#include "io/feature_match.h"
#include "io/text/libsvm_parser.h"

namespace ramet {
namespace {

void match_by_name(const TextLayout& layout, const InputSchema& schema, ColumnMatch& match) {
  NamedColumns named(layout.names);
  for (size_t feature = 0; feature <= schema.features; ++feature) {
    if (feature == schema.label_index) match.label = named.take(schema.label_name);
    if (feature < schema.features)
      match.columns[feature] = named.take(schema.feature_names[feature]);
  }
}

void match_by_position(const TextFile& file, const InputSchema& schema, const Config& config,
                       ColumnMatch& match) {
  const TextLayout& layout = file.layout();
  if (layout.columns != schema.features) {
    if (layout.columns != schema.features + 1 && !config.predict_disable_shape_check) {
      fail(ErrorKind::kData,
           "{} has {} columns, but {} features are expected, with or without a label", file.path(),
           layout.columns, schema.features);
    }
    const bool can_choose = !layout.names.empty() || !config.label_column.starts_with("name:");
    match.label = choose_column("label_column", can_choose ? config.label_column : "",
                                layout.columns, layout.names)
                      .value_or(schema.label_index);
  }
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const size_t column = feature < match.label ? feature : feature + 1;
    if (column < layout.columns) match.columns[feature] = column;
  }
  if (match.label >= layout.columns) match.label = kNoColumn;
}

}  // namespace

ColumnMatch match_columns(const TextFile& file, const InputSchema& schema,
                          const std::vector<bool>& is_needed, const Config& config) {
  const TextLayout& layout = file.layout();
  ColumnMatch match{kNoColumn, std::vector(schema.features, kNoColumn),
                    std::vector(layout.columns, CellType::kSkipped)};
  const bool by_name = schema.has_names() && !layout.names.empty();
  if (layout.is_libsvm) {
    match.label = kLibsvmLabel;
    for (size_t feature = 0; feature < schema.features; ++feature) match.columns[feature] = feature;
  } else if (by_name) {
    match_by_name(layout, schema, match);
  } else if (layout.columns > 0) {
    match_by_position(file, schema, config, match);
  }
  for (size_t feature = 0; feature < schema.features; ++feature) {
    size_t& column = match.columns[feature];
    if (!is_needed[feature]) {
      column = kNoColumn;
    } else if (column == kNoColumn && by_name) {
      refuse_absent_feature(file.path(), schema.feature_names[feature]);
    } else if (column != kNoColumn && !layout.is_libsvm) {
      match.types[column] = schema.preparation.is_hashed(feature) ? CellType::kId
                            : schema.is_text(feature)             ? CellType::kText
                                                                  : CellType::kNumber;
    }
  }
  return match;
}

}  // namespace ramet
