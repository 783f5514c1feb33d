#include "io/arrow_table.h"

#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <ranges>

#include "common/error.h"
#include "common/parallel.h"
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

template <typename Value>
Value value_at(const u8* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

double half_float(const u8* bytes) {
  const u32 bits = value_at<u16>(bytes);
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const u32 fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

// Through its digits, so that it gives the double that the same number in a file does.
double decimal(const u8* bytes, size_t size, int scale) {
  // Two's complement, in 32-bit limbs from the lowest on.
  std::vector<u32> limbs(size / 4);
  std::memcpy(limbs.data(), bytes, size);
  const bool is_negative = limbs.back() >> 31 != 0;
  for (u64 carry = 1; u32 & limb : limbs) {
    if (is_negative) limb = carry = u64{~limb} + carry;
    carry >>= 32;
  }
  constexpr u64 kNineDigits = 1'000'000'000;
  std::string digits;
  while (std::ranges::any_of(limbs, std::identity())) {
    u64 rest = 0;
    for (size_t i = limbs.size(); i-- > 0;) {
      const u64 part = rest << 32 | limbs[i];
      limbs[i] = part / kNineDigits;
      rest = part % kNineDigits;
    }
    digits.insert(0, fmt::format("{:09}", rest));
  }
  return parse_number<double>(fmt::format("{}0{}e{}", is_negative ? "-" : "", digits, -scale))
      .value_or(std::nan(""));
}

// An Arrow type whose values are turned into doubles.
struct Widening {
  size_t size;
  std::function<double(const u8*)> read;
  ColumnKind kind = ColumnKind::kAsStored;
};

std::optional<Widening> widening_of(std::string_view format) {
  if (format == "e") return Widening{2, half_float};
  if (format.starts_with("d:")) {
    const auto fields = split(format.substr(2), ',');  // precision, scale, and perhaps bits
    const auto scale = fields.size() > 1 ? parse_number<int>(fields[1]) : std::nullopt;
    const size_t size = (fields.size() > 2 ? parse_number<u32>(fields[2]).value_or(0) : 128) / 8;
    if (!scale || size == 0 || size % 4 != 0) return std::nullopt;
    return Widening{size, [=](const u8* bytes) { return decimal(bytes, size, *scale); }};
  }
  if (format == "tdD") {
    return Widening{4, [](const u8* bytes) { return 86400.0 * value_at<i32>(bytes); },
                    ColumnKind::kDate};
  }
  // Dates, timestamps, times of day and durations, each with its unit.
  static const std::map<char, i64> ticks{{'s', 1}, {'m', 1000}, {'u', 1000000}, {'n', 1000000000}};
  if (format.size() < 3 || format[0] != 't' || format[1] == 'i' || !ticks.contains(format[2]))
    return std::nullopt;
  const bool is_narrow = format == "tts" || format == "ttm";
  return Widening{is_narrow ? sizeof(i32) : sizeof(i64),
                  [is_narrow, per_second = ticks.at(format[2])](const u8* bytes) {
                    return seconds_of(is_narrow ? value_at<i32>(bytes) : value_at<i64>(bytes),
                                      per_second);
                  },
                  format[1] == 'd' || format[1] == 's' ? ColumnKind::kDate : ColumnKind::kTime};
}

// Also sets the column's kind, if the type has one.
ColumnView view_of(const ArrowSchema& schema, const Slice& slice, SourceColumn& column,
                   ChunkMemory& memory) {
  static const std::map<std::string_view, u32> types{
      {"f", kFloat32}, {"g", kFloat64}, {"c", kInt8},   {"s", kInt16},   {"i", kInt32},
      {"l", kInt64},   {"C", kUInt8},   {"S", kUInt16}, {"I", kUInt32},  {"L", kUInt64},
      {"b", kUInt8},   {"u", kText32},  {"U", kText64}, {"vu", kText64}, {"z", kText32},
      {"Z", kText64},  {"vz", kText64}};
  static constexpr double kNothing = std::numeric_limits<double>::quiet_NaN();
  const std::string_view format = schema.format;
  const std::optional<Widening> widening = widening_of(format);
  if (!widening && !types.contains(format)) {
    if (format != "n") {
      column.kind = ColumnKind::kUnreadable;
      column.fault = "the Arrow type " + in_quotes(format);
    }
    return {{&kNothing}, kFloat64, 0};
  }
  const u32 type = widening ? u32{kFloat64} : types.at(format);
  if (slice.array.n_buffers < (is_text_type(type) ? 3 : 2) ||
      slice.first + slice.rows > static_cast<size_t>(slice.array.offset + slice.array.length)) {
    fail(ErrorKind::kData, "column {}: the Arrow array does not match its schema",
         in_quotes(column.name));
  }

  const i64 size = size_of_type(type);
  ColumnView view{{slice.buffer(1), static_cast<i64>(slice.first) * size}, type, size};
  if (slice.array.null_count != 0) view.validity = {slice.buffer(0)};
  view.first_bit = slice.first;
  if (is_text_type(view.type)) view.bytes = {slice.buffer(2)};
  if (format == "b") unpack_booleans(slice, view, memory);
  if (format.starts_with('v')) join_string_views(slice, view, memory);
  if (widening) {
    auto* const values = memory.allocate<double>(slice.rows);
    parallel_ranges(slice.rows, 16384, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row)
        values[row] = widening->read(slice.buffer(1) + (slice.first + row) * widening->size);
    });
    view.values = {values};
    if (widening->kind != ColumnKind::kAsStored) column.kind = widening->kind;
  }
  return view;
}

SourceColumn column_of(const ArrowSchema& schema, const ArrowArray& array, size_t skipped,
                       size_t rows, ChunkMemory& memory) {
  constexpr i64 kOrderedFlag = 1;
  SourceColumn column;
  if (schema.name != nullptr) column.name = schema.name;
  column.view = view_of(schema, {array, skipped + array.offset, rows}, column, memory);
  if (schema.dictionary == nullptr) return column;
  if (array.dictionary == nullptr)
    fail(ErrorKind::kData, "column {}: the Arrow array lacks its dictionary",
         in_quotes(column.name));

  const ArrowArray& entries = *array.dictionary;
  if ((schema.flags & kOrderedFlag) != 0) column.kind = ColumnKind::kOrdered;
  column.dictionary_size = entries.length;
  column.dictionary = view_of(
      *schema.dictionary, {entries, static_cast<size_t>(entries.offset), column.dictionary_size},
      column, memory);
  return column;
}

// A null count of -1 only says that nobody has counted.
bool has_null_rows(const ArrowArray& array) {
  const auto* validity = static_cast<const u8*>(array.buffers[0]);
  for (i64 row = 0; array.null_count != 0 && row < array.length; ++row) {
    if (!is_present(validity, array.offset + row)) return true;
  }
  return false;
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
  } else if (array.n_children != schema.n_children || has_null_rows(array)) {
    fail(ErrorKind::kData, "an Arrow batch has other columns than its schema, or null rows");
  }
  for (i64 i = 0; is_record(schema) && i < schema.n_children; ++i) {
    columns.push_back(
        column_of(*schema.children[i], *array.children[i], array.offset, array.length, *memory));
  }
  share_rows(table, columns_table(columns, array.length, memory));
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
