#pragma once

#include <span>

#include "config/config.h"
#include "io/table.h"

namespace ramet {

enum class ValueType {
  kFloat32,
  kFloat64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64
};

// A caller's matrix, read where it lies. Strides are in bytes.
struct MatrixView {
  void read_column(size_t column, size_t first_row, std::span<double> values) const;

  const void* data = nullptr;
  ValueType type = ValueType::kFloat64;
  size_t rows = 0;
  size_t columns = 0;
  i64 row_stride = 0;
  i64 column_stride = 0;
};

// These refer to the matrix's memory.
RowBatches matrix_batches(const MatrixView& matrix);
Table matrix_table(const MatrixView& matrix, const Config& config);

}  // namespace ramet
