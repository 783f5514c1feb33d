#include "io/text/text_table.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "common/error.h"
#include "common/text.h"
#include "io/column_choice.h"
#include "io/column_types.h"
#include "io/memory_table.h"
#include "io/target_reader.h"
#include "io/text/column_match.h"
#include "io/text/libsvm_parser.h"
#include "io/text/shard.h"
#include "io/text/total_row.h"

namespace ramet {
namespace {

bool is_among(size_t column, std::span<const size_t> columns) {
  return std::ranges::count(columns, column) > 0;
}

void refuse_misfits(const TextFile& file, std::span<const CellType> types,
                    std::span<const size_t> labels, const Table& table) {
  file.refuse_misfits(types, [&](size_t column) -> std::string_view {
    if (is_among(column, labels)) return kLabelAdvice;
    const bool is_target = column == column_with(ColumnRole::kWeight, table) ||
                           column == column_with(ColumnRole::kEvent, table) ||
                           column == column_with(ColumnRole::kOffset, table);
    return is_target ? "" : kCategoryAdvice;
  });
}

void read_targets(const TextFile& file, std::span<const size_t> labels, Collective& collective,
                  Table& table) {
  take_targets(table, labels);
  const auto has_queries = [](const auto& batch) {
    return !batch->text(kLibsvmQuery)->bytes.empty();
  };
  if (file.layout().is_libsvm && table.targets.query_starts.empty() &&
      std::ranges::any_of(table.batches, has_queries))
    table.targets.query_starts = TargetReader(table).query_starts(kLibsvmQuery);
  if (!file.layout().is_libsvm) refuse_total_row(table, collective);
}

void require_rows(const TextFile& file, bool has_rows) {
  if (!has_rows) fail(ErrorKind::kData, "{} has no rows", file.path());
}

TextBatches read_rows(TextFile& file, std::span<const CellType> types, const Config& config,
                      Collective& collective) {
  TextBatches batches = file.all_batches(types, config);
  require_rows(file, collective.any(!batches.empty()));
  return batches;
}

Table read_libsvm_table(TextFile& file, const Config& config, Collective& collective) {
  if (!config.label_column.empty() && config.label_column != "0") {
    fail(ErrorKind::kArgument, "label_column={}: the label of a LibSVM file is its first field",
         config.label_column);
  }
  keep_queries_whole(
      file,
      choose_column("group_column", config.group_column, kMostFeatures, {}).value_or(kNoColumn),
      config, collective);
  TextBatches batches = read_rows(file, {}, config, collective);
  size_t width = 0;
  for (const auto& batch : batches) width = std::max(width, batch->width);
  Table table = empty_table(collective.largest(width));
  apply_column_choices(config, table);
  file.fill(table, std::move(batches));
  read_targets(file, std::array{kLibsvmLabel}, collective, table);
  return table;
}

Table describe_delimited(const TextFile& file, const Config& config) {
  const TextLayout& layout = file.layout();
  require_rows(file, layout.columns > 0);
  if (layout.columns == 1) {
    fail(ErrorKind::kData,
         "{} has only one column; cells must be separated by commas, tabs, "
         "semicolons, bars or blanks (see delimiter and data_format)",
         file.path());
  }
  Table table = empty_table(layout.columns);
  table.schema.feature_names = layout.names;
  set_label_columns(choose_label_columns(config.label_column.empty() ? "0" : config.label_column,
                                         layout.columns, layout.names),
                    table);
  if (table.schema.has_names() && !table.schema.has_label_names() && config.label_column.empty()) {
    fail(ErrorKind::kData, "{}: the first column has no name, as row numbers do; set label_column",
         file.path());
  }
  apply_column_choices(config, table);
  return table;
}

// Columns that start with numbers alone are parsed as such, which is much quicker. All others are
// read as text, and get their types afterwards.
std::vector<CellType> guess_types(const TextLayout& layout, const Table& table,
                                  const Config& config) {
  const InputSchema& schema = table.schema;
  std::vector<CellType> types(layout.columns, CellType::kSkipped);
  const auto guess = [&](size_t column, CellType numeric, size_t CellCensus::*codes) {
    const CellCensus& head = layout.heads[column];
    const bool fits = head.numbers == head.present() && (codes == nullptr || head.*codes == 0);
    types[column] = fits ? numeric : CellType::kText;
  };
  for (const LabelColumn& label : schema.labels) guess(label.index, CellType::kNumber, nullptr);
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const InputColumn& input = schema.column(feature);
    const size_t column = table.columns[feature];
    if (column == kNoColumn) continue;
    if (input.role != ColumnRole::kFeature) {
      types[column] = input.holds_ids() ? CellType::kText : CellType::kNumber;
    } else if (schema.preparation.is_hashed(feature)) {
      types[column] = CellType::kId;
    } else if (input.content == ColumnContent::kFreeText) {
      types[column] = CellType::kText;
    } else if (input.type == ColumnType::kCategory) {
      guess(column, CellType::kCode, &CellCensus::textual_codes);
      if (config.resumes_format_1 && layout.heads[column].booleans > 0)
        types[column] = CellType::kText;
    } else {
      guess(column, CellType::kMeasurement, &CellCensus::padded_codes);
    }
  }
  return types;
}

void settle_decimal_mark(TextFile& file, const Config& config, InputSchema& schema,
                         std::span<const size_t> columns) {
  std::vector<size_t> numeric = schema.label_columns();
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const InputColumn& input = schema.column(feature);
    if (columns[feature] != kNoColumn && input.type == ColumnType::kNumber && !input.holds_ids())
      numeric.push_back(columns[feature]);
  }
  file.settle_decimal_mark(numeric, config);
  // A point needs remembering only where another file could not be read without.
  const TextLayout& layout = file.layout();
  const bool has_commas = std::ranges::any_of(
      numeric, [&](size_t column) { return layout.heads[column].with_commas > 0; });
  if (layout.numbers.certain &&
      (layout.numbers.decimal_mark == ',' || has_commas || layout.dialect.delimiter == ';'))
    schema.decimal_mark = layout.numbers.decimal_mark;
}

// Turns the types of the columns whose later cells were no numbers, on any rank, to text. Returns
// whether there were such.
bool retype_misfits(const TextFile& file, std::span<const size_t> labels,
                    std::vector<CellType>& types, Collective& collective) {
  std::vector<size_t> ranks_with_misfits(types.size());
  for (const auto& entry : file.misfits()) ranks_with_misfits[entry.first] = 1;
  collective.sum_records(std::span(ranks_with_misfits));
  const std::vector<CellType> before = types;
  for (size_t column = 0; column < types.size(); ++column) {
    const bool is_guess = types[column] == CellType::kMeasurement ||
                          types[column] == CellType::kCode || is_among(column, labels);
    if (is_guess && ranks_with_misfits[column] > 0) types[column] = CellType::kText;
  }
  return types != before;
}

// Without a header, only all rows show that a delimiter at the end of each line made a column.
void drop_empty_last_columns(Table& table, Collective& collective) {
  InputSchema& schema = table.schema;
  std::vector<double> values;
  const auto has_values = [&](const auto& batch) {
    values.resize(batch->rows());
    batch->read_numbers(table.columns.back(), 0, values);
    return !std::ranges::all_of(values, [](double value) { return std::isnan(value); });
  };
  while (!schema.has_names() && schema.features > 1 &&
         table.columns.back() > std::ranges::max(schema.label_columns()) &&
         !schema.columns.contains(schema.features - 1) &&
         !collective.any(std::ranges::any_of(table.batches, has_values))) {
    table.columns.resize(--schema.features);
  }
}

}  // namespace

Table read_training_text(const std::string& path, const Config& config, Collective& collective) {
  const std::unique_ptr<TextFile> file = open_shard(path, config, nullptr, collective);
  if (file->layout().is_libsvm) return read_libsvm_table(*file, config, collective);

  Table table = describe_delimited(*file, config);
  const std::vector<size_t> labels = table.schema.label_columns();
  settle_decimal_mark(*file, config, table.schema, table.columns);
  keep_queries_whole(*file, column_with(ColumnRole::kGroup, table), config, collective);

  std::vector<CellType> types = guess_types(file->layout(), table, config);
  TextBatches batches = read_rows(*file, types, config, collective);
  // A pipe cannot be read again, and so keeps its misfits.
  if (std::filesystem::is_regular_file(path) && retype_misfits(*file, labels, types, collective)) {
    batches.clear();
    file->select(file->stretch());
    batches = file->all_batches(types, config);
  }
  refuse_misfits(*file, types, labels, table);
  file->fill(table, std::move(batches));
  settle_column_types(table, labels, config, collective);
  drop_empty_last_columns(table, collective);
  read_targets(*file, labels, collective, table);
  return table;
}

Table read_text_like(const std::string& path, const Config& config, const InputSchema& schema,
                     const Needs& needs, Collective& collective) {
  const std::unique_ptr<TextFile> file = open_shard(path, config, &schema, collective);
  const ColumnMatch match = match_labelled_columns(file->layout(), path, schema, needs, config);
  Table table;
  table.schema = schema;
  table.columns = match.columns;
  const std::vector<CellType> types = prepare_to_read(*file, schema, match, config);
  keep_queries_whole(*file, column_with(ColumnRole::kGroup, table), config, collective);
  TextBatches batches = read_rows(*file, types, config, collective);
  file->refuse_misfits(types, [&](size_t column) {
    return is_among(column, match.labels) ? kLabelAdvice
                                          : ", but this column was numeric in training";
  });
  file->fill(table, std::move(batches));
  std::map<size_t, DateOrder> date_orders;
  convert_to_known_types(table, {}, schema, config, date_orders, collective);
  read_targets(*file, match.labels, collective, table);
  return table;
}

}  // namespace ramet
