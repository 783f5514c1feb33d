#include "io/matrix.h"

#include <cstring>
#include <numeric>

#include "common/error.h"
#include "io/column_choice.h"

namespace ramet {
namespace {

template <typename Visit>
auto visit_type(ValueType type, const Visit& visit) {
  switch (type) {
    case ValueType::kFloat32: return visit(float{});
    case ValueType::kInt8: return visit(i8{});
    case ValueType::kInt16: return visit(i16{});
    case ValueType::kInt32: return visit(i32{});
    case ValueType::kInt64: return visit(i64{});
    case ValueType::kUInt8: return visit(u8{});
    case ValueType::kUInt16: return visit(u16{});
    case ValueType::kUInt32: return visit(u32{});
    case ValueType::kUInt64: return visit(u64{});
    default: return visit(double{});
  }
}

template <typename RowOf>
void copy_cells(const MatrixView& matrix, size_t column, std::span<double> values, RowOf row_of) {
  const char* top =
      static_cast<const char*>(matrix.data) + static_cast<i64>(column) * matrix.column_stride;
  const i64 stride = matrix.row_stride;
  visit_type(matrix.type, [&](auto cell) {
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&cell, top + static_cast<i64>(row_of(i)) * stride, sizeof(cell));
      values[i] = static_cast<double>(cell);
    }
  });
}

class MatrixBatch final : public RowBatch {
 public:
  MatrixBatch(const MatrixView& matrix, size_t first, size_t rows)
      : matrix_(matrix), first_(first), rows_(rows) {}

  size_t rows() const override { return rows_; }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    matrix_.read_column(column, first_ + first, values);
  }
  void gather_numbers(size_t column, std::span<const u32> rows, double* values) const override {
    copy_cells(matrix_, column, {values, rows.size()}, [&](size_t i) { return first_ + rows[i]; });
  }

 private:
  MatrixView matrix_;
  size_t first_;
  size_t rows_;
};

}  // namespace

void MatrixView::read_column(size_t column, size_t first_row, std::span<double> values) const {
  copy_cells(*this, column, values, [=](size_t i) { return first_row + i; });
}

RowBatches matrix_batches(const MatrixView& matrix) {
  // Few enough that a cache line of each row stays cached from one column to the next.
  constexpr size_t kBatchRows = 2048;
  RowBatches batches;
  for (size_t first = 0; first < matrix.rows; first += kBatchRows) {
    batches.push_back(
        std::make_unique<MatrixBatch>(matrix, first, std::min(kBatchRows, matrix.rows - first)));
  }
  return batches;
}

Table matrix_table(const MatrixView& matrix, const Config& config) {
  if (matrix.columns > kMostFeatures) {
    fail(ErrorKind::kData, "the matrix has {} columns; the limit is {}", matrix.columns,
         kMostFeatures);
  }
  Table table;
  table.source = "the matrix";
  table.schema.features = matrix.columns;
  table.batches = matrix_batches(matrix);
  table.columns.resize(matrix.columns);
  std::iota(table.columns.begin(), table.columns.end(), 0);
  apply_feature_choices(config, table);
  return table;
}

}  // namespace ramet
