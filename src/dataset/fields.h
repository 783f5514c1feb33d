#pragma once

#include "dataset/row_set.h"
#include "io/column_view.h"

namespace ramet {

// A dataset's targets, as a caller gives and takes them.
enum class Field { kLabel, kWeight, kInitialScore, kQuerySize, kPosition, kEvent };

// A matrix of no rows removes the field. On failure nothing changes.
void set_field(Targets& targets, const InputSchema& schema, size_t rows, Field field,
               const MatrixView& values);
// Column after column.
std::vector<double> field_values(const Targets& targets, Field field);

// `rows` is a column of row numbers in order. They may repeat.
RowSet subset_of(const RowSet& whole, const MatrixView& rows, Collective& collective);

}  // namespace ramet
