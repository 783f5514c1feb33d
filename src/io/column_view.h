#pragma once

#include <span>
#include <string_view>

#include "math/column.h"

namespace ramet {

// A place in a caller's memory, on the host or on a device.
struct Address {
  const u8* on_host() const { return static_cast<const u8*>(memory) + offset; }

  const void* memory = nullptr;  // a pointer, or a cl_mem
  i64 offset = 0;
};

// A caller's column, in Arrow's layout but with any stride. Its functions are for host memory.
struct ColumnView {
  bool has_value(size_t row) const { return is_present(validity.on_host(), first_bit + row); }
  // The value's bytes, and zeros above them.
  u64 raw(size_t row) const;
  // Empty if the row has no value.
  std::string_view text(size_t row) const;
  // These give NaN for a row with no value.
  void read(size_t first, std::span<double> numbers) const;
  void gather(size_t first, std::span<const u32> rows, double* numbers) const;
  // Gives kMissingBucket for it.
  void hash(Hashing hashing, Sentinel sentinel, size_t first, std::span<i32> buckets) const;

  Address values;
  u32 type = kFloat64;
  i64 stride = 0;   // in bytes
  Address bytes{};  // of text
  Address validity{};
  u64 first_bit = 0;
};

struct MatrixView {
  ColumnView column(size_t index) const {
    return {{data, offset + static_cast<i64>(index) * column_stride}, type, row_stride};
  }

  const void* data = nullptr;
  u32 type = kFloat64;
  size_t rows = 0;
  size_t columns = 0;
  i64 row_stride = 0;
  i64 column_stride = 0;
  i64 offset = 0;
};

inline constexpr Sentinel kNoSentinel{RAMET_NAN_BITS, RAMET_NAN_BITS};

}  // namespace ramet
