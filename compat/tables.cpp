#include "tables.h"

#include "c_api/boundary.h"
#include "c_api/views.h"
#include "io/arrow_table.h"
#include "io/column_types.h"

namespace ramet::compat {
namespace {

ramet_type type_of(int code) {
  constexpr ramet_type kTypes[] = {RAMET_FLOAT32, RAMET_FLOAT64, RAMET_INT32, RAMET_INT64};
  if (code < kFloats || code > kLongs) fail(ErrorKind::kArgument, "{} is not a data type", code);
  return kTypes[code];
}

Table unnamed(Table table) {
  set_names(table, {});
  return table;
}

}  // namespace

MatrixView matrix_of(const void* data, int type, int64_t rows, int64_t columns, bool is_by_row) {
  const int64_t size = size_of_type(type_of(type));
  const ramet_matrix matrix{data,
                            rows,
                            columns,
                            is_by_row ? size * columns : size,
                            is_by_row ? size : size * rows,
                            type_of(type)};
  return view_of(&matrix, "the data");
}

Table table_of(const Compressed& sparse, bool is_by_column) {
  const int64_t lists = sparse.start_count - 1;
  SparseView view = view_of(ramet_sparse{
      is_by_column ? sparse.extent : lists, is_by_column ? lists : sparse.extent, sparse.entries,
      is_by_column ? 1 : 0, sparse.starts, sparse.indices, sparse.values,
      type_of(sparse.start_type), RAMET_INT32, type_of(sparse.value_type)});
  // LightGBM goes by the starts alone, which may be a window into a larger matrix.
  view.entries = std::max<size_t>(view.entries, view.starts.raw(lists));
  view.is_lenient = true;
  return sparse_table(view);
}

Table table_of(ArrowArrayStream* stream) {
  return unnamed(arrow_table(*required(stream, "stream")));
}

Table table_of(int64_t count, ArrowArray* chunks, ArrowSchema* schema) {
  const std::span arrays(count == 0 ? chunks : required(chunks, "chunks"),
                         count_of(count, "n_chunks"));
  const Table borrowed = unnamed(arrow_table(*required(schema, "schema"), arrays));
  Table copy = empty_table(borrowed.schema.features);
  append_rows(copy, borrowed);
  for (ArrowArray& array : arrays) {
    if (array.release != nullptr) array.release(&array);
  }
  if (schema->release != nullptr) schema->release(schema);
  return copy;
}

std::vector<double> cells_of(const Table& table) {
  std::vector<double> cells(table.rows() * table.columns.size());
  double* next = cells.data();
  for (size_t feature = 0; feature < table.columns.size(); ++feature) {
    require_readable(table, feature);
    if (table.is_text(feature)) fail(ErrorKind::kData, "a field must be of numbers, not text");
    for (const auto& batch : table.batches) {
      batch->read_numbers(table.columns[feature], 0, {next, batch->rows()});
      next += batch->rows();
    }
  }
  return cells;
}

Table stacked(std::vector<Table> parts) {
  if (parts.empty()) fail(ErrorKind::kData, "there are no rows");
  Table whole = std::move(parts[0]);
  for (const Table& part : std::span(parts).subspan(1)) {
    const bool is_mixed =
        whole.rows() > 0 && part.rows() > 0 && part.is_sparse() != whole.is_sparse();
    if (is_mixed || part.schema.features != whole.schema.features)
      fail(ErrorKind::kData, "the batches differ in their columns, or only some are sparse");
    whole.batches.insert(whole.batches.end(), part.batches.begin(), part.batches.end());
  }
  return whole;
}

}  // namespace ramet::compat
