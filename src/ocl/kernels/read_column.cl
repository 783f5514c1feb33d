// Reads a caller's columns where they lie.
#include "ocl/kernels/column_tasks.h"
#include "ocl/kernels/kernel.h"

static inline u64 raw_at(__global const u8* values, ColumnShape shape, u64 row) {
  __global const u8* at = values + shape.offset + (i64)row * shape.stride;
  switch (size_of_type(shape.type)) {
    case 1: return *at;
    case 2: return *(__global const u16*)at;
    case 4: return *(__global const u32*)at;
    default: return *(__global const u64*)at;
  }
}

// Of a matrix whose columns are `column_stride` apart.
static inline Real matrix_at(__global const u8* values, ColumnShape shape, i64 column_stride,
                             u32 row, u32 column) {
  return real_from_bits(
      double_bits_of(raw_at(values + column * column_stride, shape, row), shape.type));
}

// The raw scores that rows start from, or null for zeros.
#define MARGIN_PARAMETERS __global const u8 *margins, ColumnShape margin_shape, i64 output_stride

static inline Real margin_at(__global const u8* margins, ColumnShape shape, i64 output_stride,
                             u32 row, u32 output) {
  return margins ? matrix_at(margins, shape, output_stride, row, output) : real_zero();
}

// Lowers `first_refused` to the row if it cannot be hashed.
static inline i32 bucket_at(__global const u8* values, __global const u8* bytes, ColumnShape shape,
                            Hashing hashing, Sentinel sentinel, bool skips_empty, u64 row,
                            __global u32* first_refused) {
  const u64 raw = raw_at(values, shape, row);
  i32 bucket = kRefusedBucket;
  if (!is_text_type(shape.type)) {
    bucket = bucket_of_number(hashing, sentinel, raw, shape.type);
  } else {
    const u64 end = raw_at(values, shape, row + 1);
    if (raw == end && skips_empty) return kMissingBucket;
    if (shape.least_bytes <= raw && raw <= end && end <= shape.most_bytes)
      bucket = bucket_of_text(hashing, bytes + (shape.bytes_offset + raw), end - raw);
  }
  if (bucket == kRefusedBucket) atomic_min(first_refused, (u32)row);
  return bucket;
}

static inline u64 code_bits_of(__global const DictionaryEntry* entries, FeatureTask feature,
                               u64 bits) {
  const u64 key = soft_key(flush_tiny_bits(bits));
  for (u32 low = feature.first_entry, high = feature.end_entry; low < high;) {
    const u32 middle = low + (high - low) / 2;
    if (entries[middle].key == key) return entries[middle].code_bits;
    if (entries[middle].key < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return RAMET_NAN_BITS;
}

// Columns that share their buffers, and how their values become features.
#define COLUMN_PARAMETERS                                                            \
  __global const u8 *values, __global const u8 *bytes, __global const u8 *validity,  \
      __global const FeatureTask *features, __global const DictionaryEntry *entries, \
      Hashing hashing, Sentinel sentinel, __global u32 *first_refused
#define COLUMNS \
  { values, bytes, validity, entries, hashing, sentinel, first_refused }

typedef struct {
  __global const u8* values;
  __global const u8* bytes;
  __global const u8* validity;
  __global const DictionaryEntry* entries;
  Hashing hashing;
  Sentinel sentinel;
  __global u32* first_refused;
} Columns;

// The bits of the double that trees compare. A feature without values reads as 0.
static inline u64 feature_bits(Columns columns, FeatureTask feature, u64 row) {
  if (!columns.values) return 0;
  if (!is_present(columns.validity, feature.shape.first_bit + row)) return RAMET_NAN_BITS;
  if (feature.is_hashed != 0) {
    const i32 bucket = bucket_at(columns.values, columns.bytes, feature.shape, columns.hashing,
                                 columns.sentinel, true, row, columns.first_refused);
    return bucket < 0 ? RAMET_NAN_BITS : soft_from_integer(bucket);
  }
  const u64 bits = double_bits_of(raw_at(columns.values, feature.shape, row), feature.shape.type);
  if (is_missing_value(columns.sentinel, bits)) return RAMET_NAN_BITS;
  return feature.has_dictionary != 0 ? code_bits_of(columns.entries, feature, bits) : bits;
}
