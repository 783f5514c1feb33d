#include "c_api/views.h"

#include "cuda/stream.h"

namespace ramet {
namespace {

static_assert(static_cast<int>(kUInt64) == RAMET_UINT64 &&
              static_cast<int>(kText64) == RAMET_TEXT64);

u32 type_of(ramet_type type, ramet_type least, ramet_type most, std::string_view name) {
  if (type < least || type > most)
    fail(ErrorKind::kArgument, "{} has the unknown type {}, or one that it cannot have", name,
         type);
  return type;
}

ColumnView values_of(const ramet_column& column, size_t rows, const ramet_queue* queue) {
  const u32 type = type_of(column.type, RAMET_FLOAT32, RAMET_TEXT64, "a column");
  if (rows > 0) required(column.data, "a column's data");
  if (rows > 0 && is_text_type(type)) required(column.bytes, "a text column's bytes");
  if (is_text_type(type) && column.stride == 0)
    fail(ErrorKind::kArgument, "a text column's stride is 0");
  return {address_of(column.data, queue),
          type,
          column.stride,
          address_of(is_text_type(type) ? column.bytes : nullptr, queue),
          address_of(column.validity, queue),
          count_of(column.first_bit, "first_bit")};
}

}  // namespace

Address address_of(const void* pointer, const ramet_queue* queue) {
  if (queue != nullptr && queue->kind != RAMET_OPENCL_QUEUE && queue->kind != RAMET_CUDA_STREAM)
    fail(ErrorKind::kArgument, "{} is not a kind of queue", queue->kind);
  if (pointer == nullptr || queue == nullptr) return {pointer};
  if (queue->kind == RAMET_OPENCL_QUEUE) {
    const auto& memory = *static_cast<const ramet_opencl_memory*>(pointer);
    return {required(memory.buffer, "a cl_mem"), memory.offset};
  }
  // Like a buffer and an offset, so that one check of alignment serves both.
  const auto offset = static_cast<i64>(reinterpret_cast<std::uintptr_t>(pointer) % 8);
  return {static_cast<const char*>(pointer) - offset, offset};
}

MatrixView view_of(const ramet_matrix* matrix, std::string_view name, const ramet_queue* queue) {
  const u32 type = type_of(required(matrix, name)->type, RAMET_FLOAT32, RAMET_UINT64, name);
  if (matrix->rows < 0 || matrix->columns < 0)
    fail(ErrorKind::kArgument, "{} has {} rows and {} columns", name, matrix->rows,
         matrix->columns);
  if (matrix->rows > 0 && matrix->columns > 0 && matrix->data == nullptr)
    fail(ErrorKind::kArgument, "{}->data is NULL", name);
  const Address address = address_of(matrix->data, queue);
  return {address.memory,
          type,
          static_cast<size_t>(matrix->rows),
          static_cast<size_t>(matrix->columns),
          matrix->row_stride,
          matrix->column_stride,
          address.offset};
}

SourceColumn view_of(const ramet_column& column, size_t rows, const ramet_queue* queue) {
  SourceColumn source{column.name == nullptr ? "" : column.name, values_of(column, rows, queue)};
  if (column.dictionary == nullptr) return source;
  if (column.dictionary->dictionary != nullptr)
    fail(ErrorKind::kArgument, "a dictionary cannot have a dictionary");
  source.dictionary_size = count_of(column.dictionary_size, "dictionary_size");
  source.dictionary = values_of(*column.dictionary, source.dictionary_size, queue);
  return source;
}

SparseView view_of(const ramet_sparse& sparse) {
  const auto packed = [&](const void* data, ramet_type type, ramet_type least,
                          std::string_view name) {
    if (sparse.entries > 0 || name == "starts") required(data, name);
    const u32 checked = type_of(type, least, RAMET_UINT64, name);
    return ColumnView{{data}, checked, size_of_type(checked)};
  };
  return {sparse.is_by_column != 0,
          count_of(sparse.rows, "rows"),
          count_of(sparse.columns, "columns"),
          count_of(sparse.entries, "entries"),
          packed(sparse.starts, sparse.start_type, RAMET_INT8, "starts"),
          packed(sparse.indices, sparse.index_type, RAMET_INT8, "indices"),
          packed(sparse.values, sparse.value_type, RAMET_FLOAT32, "values")};
}

FetchedMatrix fetch(const ramet_matrix* matrix, std::string_view name, const ramet_queue* queue) {
  const MatrixView view = view_of(matrix, name, required(queue, "queue"));
  if (view.rows == 0 || view.columns == 0) return FetchedMatrix(view);
  return {*launcher_of(*queue, {view.data}, Config()), view, name};
}

std::unique_ptr<ocl::Launcher> launcher_of(const ramet_queue& queue, Address memory,
                                           const Config& config) {
  if (queue.kind == RAMET_CUDA_STREAM)
    return cuda::open_stream(queue.handle, memory.memory, config);
  return ocl::borrow_queue(required(queue.handle, "the cl_command_queue"), config);
}

}  // namespace ramet
