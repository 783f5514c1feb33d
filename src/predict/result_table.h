#pragma once

#include "common/files.h"
#include "predict/request.h"

namespace ramet {

// Writes predictions as text. Plain ones are a line for each row, with tabs between the values. A
// CSV file has a header, and before the values the rows' ids and their predicted classes.
class ResultTable {
 public:
  ResultTable(const Model& model, Output output, bool is_csv, std::vector<std::string> id_names);

  // `width` is the number of a row's values.
  void write_header(size_t width, OutputFile& file) const;
  // `ids` has the cells of each row, as id_cell() writes them, or is empty.
  void write_rows(std::span<const double> values, size_t width, std::span<const std::string> ids,
                  OutputFile& file) const;

 private:
  std::vector<std::string> names_of_values(size_t width) const;
  std::string csv_line(std::span<const double> values) const;

  const Model& model_;
  Output output_;
  bool is_csv_;
  std::vector<std::string> id_names_;
  std::vector<std::string> classes_;  // if each row gets one
};

// With the comma after it.
std::string id_cell(std::string_view id);

}  // namespace ramet
