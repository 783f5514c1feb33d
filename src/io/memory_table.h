// Tables that lie in a caller's memory. Each of their columns is a feature.
#pragma once

#include <optional>

#include "io/column_view.h"
#include "io/table.h"

namespace ramet {

// What a column's values mean, as ramet_kind numbers it.
enum class ColumnKind { kAsStored, kValues, kOrdered, kDate, kTime, kUnreadable };

struct SourceColumn {
  std::string name;  // all columns have one, or none has
  ColumnView view;
  // With one, the view has positions in it, and the column is categorical. A negative position is a
  // missing value.
  std::optional<ColumnView> dictionary{};
  size_t dictionary_size = 0;
  ColumnKind kind = ColumnKind::kAsStored;
  std::string fault{};  // why it is unreadable
};

// Compressed rows or columns.
struct SparseView {
  bool is_by_column = false;
  size_t rows = 0;
  size_t columns = 0;
  size_t entries = 0;
  ColumnView starts;
  ColumnView indices;
  ColumnView values;
  // As LightGBM reads it: the last of repeated entries counts, and columns past the end do not.
  bool is_lenient = false;
};

std::vector<SourceColumn> columns_of(const MatrixView& matrix);
InputSchema schema_of(std::span<const SourceColumn> columns);

// These read numbers where they lie, for as long as the table lives, and copy text. The table keeps
// `owner` alive.
Table columns_table(std::span<const SourceColumn> columns, size_t rows,
                    const std::shared_ptr<const void>& owner = nullptr);
Table matrix_table(const MatrixView& matrix);
// One batch, with one column of numbers.
std::shared_ptr<const RowBatch> column_batch(const ColumnView& view, size_t rows,
                                             const std::shared_ptr<const void>& owner);
// Copies the entries.
Table sparse_table(const SparseView& sparse);

// With no rows yet.
Table empty_table(size_t columns);
// Replaces the names of the columns.
void set_names(Table& table, std::vector<std::string> names);
// Adds the rows of `more`, which must have the same columns.
void share_rows(Table& table, const Table& more);
// The same with a copy.
void append_rows(Table& table, const Table& more);

}  // namespace ramet
