#include "io/arrow_table.h"

#include <cstring>
#include <list>
#include <map>

#include "common/error.h"
#include "common/text.h"
#include "io/memory_table.h"

namespace ramet {
namespace {

template <typename Exported>
struct Owned : Exported {
  explicit Owned(const Exported& taken = {}) : Exported(taken) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

// What the views of one record batch point into.
struct ChunkMemory {
  template <typename Item>
  Item* allocate(size_t count) {
    return reinterpret_cast<Item*>(
        copies.emplace_back(ceil_div(count * sizeof(Item), 8) + 1).data());
  }

  Owned<ArrowArray> array;
  std::list<std::vector<u64>> copies;
};

// Rows `first` to `first + rows` of an array, where `first` includes its own offset.
struct Slice {
  const u8* buffer(size_t index) const { return static_cast<const u8*>(array.buffers[index]); }

  const ArrowArray& array;
  size_t first;
  size_t rows;
};

void unpack_booleans(const Slice& slice, ColumnView& view, ChunkMemory& memory) {
  u8* const values = memory.allocate<u8>(slice.rows);
  for (size_t row = 0; row < slice.rows; ++row)
    values[row] = is_present(slice.buffer(1), slice.first + row) ? 1 : 0;
  view.values = {values};
}

// A string view has its length, and then its bytes if they fit, or else where they are.
void join_string_views(const Slice& slice, ColumnView& view, ChunkMemory& memory) {
  constexpr u32 kLongestInline = 12;
  std::string bytes;
  u64* const offsets = memory.allocate<u64>(slice.rows + 1);
  for (size_t row = 0; row < slice.rows; offsets[++row] = bytes.size()) {
    if (!view.has_value(row)) continue;
    const u8* record = slice.buffer(1) + 16 * (slice.first + row);
    u32 fields[4];
    std::memcpy(fields, record, sizeof(fields));
    const u8* text =
        fields[0] <= kLongestInline ? record + 4 : slice.buffer(2 + fields[2]) + fields[3];
    bytes.append(reinterpret_cast<const char*>(text), fields[0]);
  }
  char* const kept = memory.allocate<char>(bytes.size());
  bytes.copy(kept, bytes.size());
  view.values = {offsets};
  view.bytes = {kept};
}

ColumnView view_of(const ArrowSchema& schema, const Slice& slice, const std::string& name,
                   ChunkMemory& memory) {
  static const std::map<std::string_view, u32> types{
      {"f", kFloat32}, {"g", kFloat64}, {"c", kInt8},   {"s", kInt16},  {"i", kInt32},
      {"l", kInt64},   {"C", kUInt8},   {"S", kUInt16}, {"I", kUInt32}, {"L", kUInt64},
      {"b", kUInt8},   {"u", kText32},  {"U", kText64}, {"vu", kText64}};
  static constexpr double kNothing = std::numeric_limits<double>::quiet_NaN();
  const std::string_view format = schema.format;
  if (format == "n") return {{&kNothing}, kFloat64, 0};
  const auto type = types.find(format);
  if (type == types.end()) {
    fail(ErrorKind::kData,
         "column {} has the Arrow type {}; convert it to integers, floats, booleans or text",
         in_quotes(name), in_quotes(format));
  }
  if (slice.array.n_buffers < (is_text_type(type->second) ? 3 : 2) ||
      slice.first + slice.rows > static_cast<size_t>(slice.array.offset + slice.array.length))
    fail(ErrorKind::kData, "column {}: the Arrow array does not match its schema", in_quotes(name));
  const i64 size = size_of_type(type->second);
  ColumnView view{{slice.buffer(1), static_cast<i64>(slice.first) * size}, type->second, size};
  if (slice.array.null_count != 0) view.validity = {slice.buffer(0)};
  view.first_bit = slice.first;
  if (is_text_type(view.type)) view.bytes = {slice.buffer(2)};
  if (format == "b") unpack_booleans(slice, view, memory);
  if (format == "vu") join_string_views(slice, view, memory);
  return view;
}

SourceColumn column_of(const ArrowSchema& schema, const ArrowArray& array, size_t skipped,
                       size_t rows, ChunkMemory& memory) {
  SourceColumn column;
  if (schema.name != nullptr) column.name = schema.name;
  column.view = view_of(schema, {array, skipped + array.offset, rows}, column.name, memory);
  if (schema.dictionary == nullptr) return column;
  if (array.dictionary == nullptr)
    fail(ErrorKind::kData, "column {}: the Arrow array lacks its dictionary",
         in_quotes(column.name));
  const ArrowArray& entries = *array.dictionary;
  column.dictionary_size = entries.length;
  column.dictionary = view_of(
      *schema.dictionary, {entries, static_cast<size_t>(entries.offset), column.dictionary_size},
      column.name, memory);
  return column;
}

bool is_record(const ArrowSchema& schema) { return schema.format == std::string_view("+s"); }

Table table_of(const ArrowSchema& schema) {
  return empty_table(is_record(schema) ? schema.n_children : 1);
}

void add_chunk(const ArrowSchema& schema, const ArrowArray& array,
               const std::shared_ptr<ChunkMemory>& memory, Table& table) {
  std::vector<SourceColumn> columns;
  if (!is_record(schema)) {
    columns.push_back(column_of(schema, array, 0, array.length, *memory));
  } else if (array.n_children != schema.n_children ||
             (array.null_count != 0 && array.buffers[0] != nullptr)) {
    fail(ErrorKind::kData, "an Arrow batch has other columns than its schema, or null rows");
  }
  for (i64 i = 0; is_record(schema) && i < schema.n_children; ++i) {
    columns.push_back(
        column_of(*schema.children[i], *array.children[i], array.offset, array.length, *memory));
  }
  Table chunk = columns_table(columns, array.length, memory);
  table.schema = std::move(chunk.schema);
  table.categorical = std::move(chunk.categorical);
  table.batches.insert(table.batches.end(), chunk.batches.begin(), chunk.batches.end());
}

}  // namespace

Table arrow_table(ArrowArrayStream& stream) {
  if (stream.release == nullptr) fail(ErrorKind::kArgument, "the Arrow stream is already released");
  Owned<ArrowArrayStream> source(stream);
  stream.release = nullptr;
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* message = source.get_last_error(&source);
    fail(ErrorKind::kData, "the Arrow stream failed: {}",
         message != nullptr ? message : std::strerror(status));
  };
  Owned<ArrowSchema> schema;
  check(source.get_schema(&source, &schema));
  for (Table table = table_of(schema);;) {
    const auto memory = std::make_shared<ChunkMemory>();
    check(source.get_next(&source, &memory->array));
    if (memory->array.release == nullptr) return table;
    add_chunk(schema, memory->array, memory, table);
  }
}

Table arrow_table(const ArrowSchema& schema, std::span<const ArrowArray> chunks) {
  Table table = table_of(schema);
  for (const ArrowArray& chunk : chunks)
    add_chunk(schema, chunk, std::make_shared<ChunkMemory>(), table);
  return table;
}

}  // namespace ramet
