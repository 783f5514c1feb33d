#include "io/file_table.h"

#include "common/log.h"
#include "common/text.h"
#include "io/parquet/parquet_file.h"
#include "io/parquet/parquet_table.h"
#include "io/text/side_files.h"
#include "io/text/text_table.h"

namespace ramet {
namespace {

Table with_side_files(Table table, const Config& config, Collective& collective) {
  const size_t rows = table.rows();
  Collective& sharers = config.pre_partition ? single_process() : collective;
  read_side_files(table.source, config.base_margin,
                  {sharers.total_before(rows), rows, sharers.total(rows)}, collective,
                  table.targets);
  return table;
}

}  // namespace

Table read_training_table(const std::string& path, const Config& config, Collective& collective) {
  const auto read = is_parquet(path) ? read_training_parquet : read_training_text;
  return with_side_files(read(path, config, collective), config, collective);
}

Table read_table_like(const std::string& path, const Config& config, const InputSchema& schema,
                      const Needs& needs, Collective& collective) {
  const auto read = is_parquet(path) ? read_parquet_like : read_text_like;
  Table table = with_side_files(read(path, config, schema, needs, collective), config, collective);
  const std::optional<size_t> weight = schema.feature_with(ColumnRole::kWeight);
  if (weight && collective.any(table.rows() > table.targets.weights.size())) {
    alert("{} has no column for the weights {}, so its rows all count alike", path,
          in_quotes(schema.feature_name(*weight)));
  }
  return table;
}

}  // namespace ramet
