// Tables from LightGBM's arguments. None has names, since LightGBM goes by position.
#pragma once

#include "io/arrow_abi.h"
#include "io/memory_table.h"

namespace ramet::compat {

// LightGBM's codes.
enum DataType { kFloats, kDoubles, kInts, kLongs };

// The arguments for compressed rows or columns, in LightGBM's order.
struct Compressed {
  const void* starts;
  int start_type;
  const int32_t* indices;
  const void* values;
  int value_type;
  int64_t start_count;
  int64_t entries;
  int64_t extent;  // the columns of CSR, or the rows of CSC
};

MatrixView matrix_of(const void* data, int type, int64_t rows, int64_t columns, bool is_by_row);
Table table_of(const Compressed& sparse, bool is_by_column);

// These release the arrays, as LightGBM does.
Table table_of(ArrowArrayStream* stream);
Table table_of(int64_t count, ArrowArray* chunks, ArrowSchema* schema);

// Column after column.
std::vector<double> cells_of(const Table& table);

// The rows of all, without a copy.
Table stacked(std::vector<Table> parts);

}  // namespace ramet::compat
