#pragma once

#include "common/files.h"
#include "config/config.h"
#include "io/parquet/parquet_writer.h"
#include "predict/request.h"

namespace ramet {

// Writes predictions to `output_result`. Plain ones are a line for each row, with tabs between the
// values. CSV and Parquet name their columns, and put ids and predicted classes before the values.
class ResultTable {
 public:
  using Texts = std::vector<std::vector<std::string>>;  // column after column

  // `width` is the number of a row's values.
  ResultTable(const Model& model, Output output, size_t width, std::vector<std::string> id_names,
              const Config& config);

  void write_rows(std::span<const double> values, Texts ids);
  void commit();

 private:
  std::vector<std::string> names_of_values() const;
  void write_lines(const Texts& texts, std::span<const double> values, size_t width);

  const Model& model_;
  Output output_;
  size_t width_;
  std::string format_;
  std::vector<std::string> classes_;  // if each row gets one
  OutputFile file_;
  std::optional<ParquetWriter> parquet_;
};

// With `auto` decided.
std::string output_format_of(const Config& config, const InputSchema& schema);

}  // namespace ramet
