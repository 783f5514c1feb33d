#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "io/cells.h"
#include "io/input_schema.h"
#include "io/row_batch.h"
#include "io/table_scanner.h"
#include "io/targets.h"

namespace ramet {

// A whole table of raw columns. A caller's table starts with each column as a feature, of the type
// that its container gives it.
struct Table {
  size_t rows() const {
    size_t total = 0;
    for (const auto& batch : batches) total += batch->rows();
    return total;
  }
  // Of each batch, and then the number of rows.
  std::vector<size_t> first_rows() const {
    std::vector<size_t> starts{0};
    for (const auto& batch : batches) starts.push_back(starts.back() + batch->rows());
    return starts;
  }
  bool is_sparse() const { return !batches.empty() && batches[0]->is_sparse(); }
  bool holds_text(size_t column) const {
    return !batches.empty() && column != kNoColumn && batches[0]->text(column) != nullptr;
  }
  bool is_text(size_t feature) const { return holds_text(columns[feature]); }

  std::string source;  // for messages
  InputSchema schema;  // binning adds dictionaries, or extends those that it has
  RowBatches batches;
  std::shared_ptr<TableScanner> scanner;  // may be null
  // Each feature's column in the batches, or kNoColumn if it is left out. In a sparse table, a
  // feature and its column have the same number.
  std::vector<size_t> columns;
  std::vector<size_t> uncoded;  // sorted; features that an earlier model reads with no dictionary
  Targets targets;

  // Where a cell is, for messages.
  std::function<std::string(size_t row, size_t column)> locate;
  // By column, why it cannot be read. That is an error only if the column is used.
  struct Fault {
    size_t row;
    std::string cause;
  };
  std::map<size_t, Fault> faults;
  // How a file writes its numbers. Absent for a table in memory, where text is text by choice.
  std::optional<NumberStyle> file_numbers;
};

}  // namespace ramet
