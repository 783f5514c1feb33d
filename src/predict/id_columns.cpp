#include "predict/id_columns.h"

#include <filesystem>

#include "common/log.h"
#include "common/text.h"
#include "dataset/binary_dataset.h"
#include "io/column_choice.h"
#include "io/conversion.h"
#include "io/parquet/parquet_file.h"

namespace ramet {

IdColumns::IdColumns(const TextLayout& layout, const ColumnMatch& match, const InputSchema& known,
                     const Config& config) {
  if (output_format_of(config, known) == "plain") return;
  if (config.id_column.starts_with("name:") && !layout.names.empty()) {
    columns = choose_columns("id_column", config.id_column, layout.columns, layout.names);
    for (const size_t column : columns) names.push_back(layout.names[column]);
    return;
  }
  for (const size_t feature :
       config.id_column.empty()
           ? known.id_features()
           : choose_columns("id_column", config.id_column, known.features, known.feature_names)) {
    if (match.columns[feature] == kNoColumn) {
      alert("{} has no column for the id {}", config.data, in_quotes(known.feature_name(feature)));
      continue;
    }
    columns.push_back(match.columns[feature]);
    names.push_back(known.feature_name(feature));
  }
}

void IdColumns::add_to(const TextLayout& layout, std::vector<CellType>& types) const {
  for (const size_t column : columns) {
    if (!layout.is_libsvm &&
        (types[column] == CellType::kSkipped || types[column] == CellType::kText))
      types[column] = CellType::kVerbatim;
  }
}

ResultTable::Texts cells_of(const Table& table, std::span<const size_t> columns) {
  ResultTable::Texts cells;
  for (const size_t column : columns) {
    std::vector<std::string>& own = cells.emplace_back();
    for (const auto& batch : table.batches)
      for_each_word(*batch, column, [&](std::string_view id) { own.emplace_back(id); });
  }
  return cells;
}

std::pair<std::vector<std::string>, ResultTable::Texts> read_ids(const InputSchema& schema,
                                                                 const Config& config) {
  if (schema.id_features().empty() || output_format_of(config, schema) == "plain") return {};
  const std::string& path = config.data;
  const auto find_in = [&](const TextLayout& layout) {
    return IdColumns(layout, match_columns(layout, path, schema, config, true), schema, config);
  };
  if (config.pre_partition || is_binary_dataset(path) ||
      !(is_parquet(path) || std::filesystem::is_regular_file(path))) {
    alert("the ids are left out, since they cannot be read from {} again", path);
    return {};
  }
  if (is_parquet(path)) {
    ParquetFile file(path);
    const IdColumns ids = find_in(layout_of_header(file.names()));
    ResultTable::Texts cells(ids.columns.size());
    file.for_each_chunk({0, file.rows(), {}, ids.columns}, [&](const Table& chunk) {
      for (size_t i = 0; i < cells.size(); ++i) {
        ResultTable::Texts more = cells_of(chunk, std::array{file.names().size() + i});
        std::ranges::move(more[0], std::back_inserter(cells[i]));
      }
    });
    return {ids.names, cells};
  }
  TextFile file(path, config, &schema);
  const IdColumns ids = find_in(file.layout());
  std::vector types(file.layout().columns, CellType::kSkipped);
  ids.add_to(file.layout(), types);
  Table table;
  file.fill(table, file.all_batches(types, config));
  return {ids.names, cells_of(table, ids.columns)};
}

}  // namespace ramet
