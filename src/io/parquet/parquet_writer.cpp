#include "io/parquet/parquet_writer.h"

#include "io/parquet/arrow_process.h"
#include "io/parquet/parquet_file.h"

namespace ramet {

ParquetWriter::ParquetWriter(const Columns& columns, const std::string& path, OutputFile& file)
    : process_(std::make_unique<ArrowProcess>(path)), file_(file) {
  const bool has_types = columns.ids > 0 && is_parquet(columns.ids_from);
  process_->request({{"do", "start_file"},
                     {"names", columns.names},
                     {"texts", columns.texts},
                     {"ids", columns.ids},
                     {"ids_from", has_types ? Json(columns.ids_from) : Json()}});
  store_reply();
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::write(const std::vector<std::vector<std::string>>& texts,
                          std::span<const double> numbers, size_t rows) {
  process_->request({{"do", "write"}, {"texts", texts}, {"rows", rows}}, std::as_bytes(numbers));
  store_reply();
}

void ParquetWriter::finish() {
  process_->request({{"do", "end_file"}});
  store_reply();
}

void ParquetWriter::store_reply() {
  std::string bytes(process_->reply()["size"].get<size_t>(), '\0');
  process_->receive(std::as_writable_bytes(std::span(bytes)));
  file_.write(bytes);
}

}  // namespace ramet
