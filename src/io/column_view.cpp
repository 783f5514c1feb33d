#include "io/column_view.h"

#include <cstring>

#include "common/error.h"

namespace ramet {
namespace {

template <typename Visit>
auto visit_type(u32 type, const Visit& visit) {
  switch (type) {
    case kFloat32: return visit(float{});
    case kInt8: return visit(i8{});
    case kInt16: return visit(i16{});
    case kText32:
    case kInt32: return visit(i32{});
    case kText64:
    case kInt64: return visit(i64{});
    case kUInt8: return visit(u8{});
    case kUInt16: return visit(u16{});
    case kUInt32: return visit(u32{});
    case kUInt64: return visit(u64{});
    default: return visit(double{});
  }
}

template <typename RowOf>
void copy_numbers(const ColumnView& column, std::span<double> numbers, RowOf row_of) {
  const u8* top = column.values.on_host();
  const i64 stride = column.stride;
  visit_type(column.type, [&](auto cell) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      std::memcpy(&cell, top + static_cast<i64>(row_of(i)) * stride, sizeof(cell));
      numbers[i] = static_cast<double>(cell);
    }
  });
  for (size_t i = 0; column.validity.memory != nullptr && i < numbers.size(); ++i) {
    if (!column.has_value(row_of(i))) numbers[i] = std::nan("");
  }
}

}  // namespace

u64 ColumnView::raw(size_t row) const {
  return visit_type(type, [&](auto cell) {
    u64 word = 0;
    std::memcpy(&word, values.on_host() + static_cast<i64>(row) * stride, sizeof(cell));
    return word;
  });
}

std::string_view ColumnView::text(size_t row) const {
  if (!has_value(row)) return {};
  const u64 begin = raw(row);
  const u64 end = raw(row + 1);
  if (begin > end || end >> (8 * size_of_type(type) - 1) != 0)
    fail(ErrorKind::kData, "row {}: the text's offsets are negative or out of order", row);
  return {reinterpret_cast<const char*>(bytes.on_host()) + begin, end - begin};
}

void ColumnView::read(size_t first, std::span<double> numbers) const {
  copy_numbers(*this, numbers, [=](size_t i) { return first + i; });
}

void ColumnView::gather(size_t first, std::span<const u32> rows, double* numbers) const {
  copy_numbers(*this, {numbers, rows.size()}, [=](size_t i) { return first + rows[i]; });
}

void ColumnView::hash(Hashing hashing, Sentinel sentinel, size_t first,
                      std::span<i32> buckets) const {
  for (size_t i = 0; i < buckets.size(); ++i) {
    if (!has_value(first + i)) {
      buckets[i] = kMissingBucket;
    } else if (is_text_type(type)) {
      const std::string_view word = text(first + i);
      buckets[i] = bucket_of_text(hashing, reinterpret_cast<const u8*>(word.data()), word.size());
    } else {
      buckets[i] = bucket_of_number(hashing, sentinel, raw(first + i), type);
    }
  }
}

}  // namespace ramet
