#pragma once

#include <string>
#include <vector>

#include "io/input_schema.h"
#include "io/row_batch.h"
#include "io/targets.h"

namespace ramet {

// A whole table, ready to be binned.
struct Table {
  size_t rows() const {
    size_t total = 0;
    for (const auto& batch : batches) total += batch->rows();
    return total;
  }
  bool is_sparse() const { return !batches.empty() && batches[0]->is_sparse(); }
  bool is_text(size_t feature) const {
    return !batches.empty() && columns[feature] != kNoColumn &&
           batches[0]->text(columns[feature]) != nullptr;
  }

  std::string source;  // for messages
  InputSchema schema;  // binning adds dictionaries, or extends those that it has
  RowBatches batches;
  // Each feature's column in the batches, or kNoColumn if it is left out. In a sparse table, a
  // feature and its column have the same number.
  std::vector<size_t> columns;
  std::vector<size_t> categorical;  // sorted; text features need not be listed
  std::vector<size_t> uncoded;  // sorted; features that an earlier model reads with no dictionary
  Targets targets;
};

}  // namespace ramet
