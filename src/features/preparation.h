#pragma once

#include <span>

#include "io/input_schema.h"
#include "io/row_batch.h"

namespace ramet {

// What one number of a feature becomes.
double prepare_value(const InputSchema& schema, const Preparation& preparation, size_t feature,
                     double value);

// Batches in which hashed features are buckets, and the `missing` value is NaN. `columns` has each
// feature's column. Messages count rows from `first_row`.
RowBatches prepare_batches(RowBatches batches, const InputSchema& schema,
                           const Preparation& preparation, std::span<const size_t> columns,
                           size_t first_row = 0);

[[noreturn]] void refuse_to_hash(std::string_view place);

}  // namespace ramet
