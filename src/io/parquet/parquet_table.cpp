#include "io/parquet/parquet_table.h"

#include <set>

#include "common/error.h"
#include "io/column_choice.h"
#include "io/column_types.h"
#include "io/parquet/parquet_file.h"
#include "io/query_cuts.h"
#include "io/target_reader.h"
#include "io/text/column_match.h"

namespace ramet {
namespace {

// An even share of the rows, moved to the starts of queries. With `pre_partition` it is all of
// them.
ParquetFile::Selection own_rows(ParquetFile& file, size_t group_column, const Config& config,
                                Collective& collective) {
  const std::string& path = file.outline().source;
  if (!collective.any(file.rows() > 0)) fail(ErrorKind::kData, "{} has no rows", path);
  ParquetFile::Selection own{0, file.rows(), {}};
  if (!collective.is_shared()) return own;
  const std::vector<std::string> names = collective.gather_words(file.names());
  if (!std::equal(file.names().begin(), file.names().end(), names.begin()))
    fail(ErrorKind::kData, "{} has other columns than the first rank's file", path);
  if (!config.pre_partition) {
    own.begin = file.rows() * collective.rank() / collective.ranks();
    own.end = file.rows() * (collective.rank() + 1) / collective.ranks();
  }
  if (!has_queries_to_keep(path, group_column, config)) return own;

  own.columns = columns_in_use({group_column}, {});
  const Table ids = file.read(own, false);
  const size_t first = first_query_row(ids, group_column, config, collective);
  if (config.pre_partition) return own;
  std::tie(own.begin, own.end) = until_next_rank(
      first < ids.rows() ? own.begin + first : file.rows(), file.rows(), collective);
  return own;
}

// Gives the table the rows of the columns that it uses. Returns how the file describes them.
InputSchema read_rows(ParquetFile& file, std::span<const size_t> labels, const Config& config,
                      Collective& collective, Table& table) {
  ParquetFile::Selection own =
      own_rows(file, column_with(ColumnRole::kGroup, table), config, collective);
  own.columns = columns_in_use(table.columns, labels);
  Table read = file.read(own, config.two_round);
  table.source = read.source;
  table.locate = std::move(read.locate);
  table.batches = std::move(read.batches);
  table.faults = std::move(read.faults);
  return std::move(read.schema);
}

// Ordered categories are listed with the rows, and some rank may have none.
Dictionary ordered_categories(const Dictionary& own, Collective& collective) {
  Dictionary all{.is_text = true};
  std::set<std::string> known;
  for (const std::string& word : collective.gather_words(own.words)) {
    if (known.insert(word).second) all.words.push_back(word);
  }
  all.numerals = numerals_among(all.words);
  return all;
}

}  // namespace

std::vector<size_t> columns_in_use(const std::vector<size_t>& features,
                                   std::span<const size_t> labels) {
  std::set<size_t> columns(features.begin(), features.end());
  columns.insert(labels.begin(), labels.end());
  columns.erase(kNoColumn);
  return {columns.begin(), columns.end()};
}

Table read_training_parquet(const std::string& path, const Config& config, Collective& collective) {
  ParquetFile file(path);
  Table table = file.outline();
  const std::vector<size_t> labels = choose_label_columns(
      config.label_column.empty() ? "0" : config.label_column, file.names().size(), file.names());
  set_label_columns(labels, table);
  apply_column_choices(config, table);
  const InputSchema given = read_rows(file, labels, config, collective, table);
  for (auto& [feature, input] : table.schema.columns) {
    if (input.type != ColumnType::kOrdered || table.columns[feature] == kNoColumn) continue;
    input.dictionary = ordered_categories(
        given.column(table.columns[feature]).dictionary.value_or(Dictionary()), collective);
  }
  settle_column_types(table, labels, config, collective);
  take_targets(table, labels);
  return table;
}

Table read_parquet_like(const std::string& path, const Config& config, const InputSchema& schema,
                        const Needs& needs, Collective& collective) {
  ParquetFile file(path);
  const ColumnMatch match =
      match_labelled_columns(layout_of_header(file.names()), path, schema, needs, config);
  Table table;
  table.schema = schema;
  table.columns = match.columns;
  const InputSchema given = read_rows(file, match.labels, config, collective, table);
  for (const size_t label : match.labels) require_readable(table, label);
  std::map<size_t, DateOrder> date_orders;
  convert_to_known_types(table, given, schema, config, date_orders, collective);
  take_targets(table, match.labels);
  return table;
}

}  // namespace ramet
