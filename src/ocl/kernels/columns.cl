// Reads a caller's columns where they lie, with a work-item for each row.
#include "math/cells.h"
#include "ocl/kernels/kernel.h"
#include "ocl/kernels/prediction_tasks.h"

static inline u64 raw_at(__global const u8* values, ColumnShape shape, u32 row) {
  __global const u8* at = values + shape.offset + row * shape.stride;
  switch (size_of_type(shape.type)) {
    case 1: return *at;
    case 2: return *(__global const u16*)at;
    case 4: return *(__global const u32*)at;
    default: return *(__global const u64*)at;
  }
}

// Lowers `first_refused` to the row if it cannot be hashed.
static inline i32 bucket_at(__global const u8* values, __global const u8* bytes, ColumnShape shape,
                            Hashing hashing, Sentinel sentinel, bool skips_empty, u32 row,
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
  if (bucket == kRefusedBucket) atomic_min(first_refused, row);
  return bucket;
}

KERNEL hash_column(__global const u8* values, __global const u8* bytes, __global const u8* validity,
                   ColumnShape shape, Hashing hashing, u32 rows, __global i32* buckets, u64 first,
                   __global u32* first_refused) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  const Sentinel none = {RAMET_NAN_BITS, RAMET_NAN_BITS};
  buckets[first + row] =
      is_present(validity, shape.first_bit + row)
          ? bucket_at(values, bytes, shape, hashing, none, false, row, first_refused)
          : kMissingBucket;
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

// For features whose columns share their buffers, and differ only in their `offsets`. A work-group
// fills one block. Without `values`, the features read as 0.
KERNEL fill_cells(__global const u8* values, __global const u8* bytes, __global const u8* validity,
                  ColumnShape shape, __global const i64* offsets, u32 first_feature,
                  u32 end_feature, __global const FeatureTask* features,
                  __global const CellRule* rules, __global const u64* keys,
                  __global const DictionaryEntry* entries, Hashing hashing, Sentinel sentinel,
                  u32 rows, __global u8* blocks, u32 block_bytes, __global u32* first_refused) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  __global u8* block = blocks + (u64)get_group_id(0) * block_bytes;
  const bool has_value = is_present(validity, shape.first_bit + row);
  for (u32 index = first_feature; index < end_feature; ++index) {
    const FeatureTask feature = features[index];
    ColumnShape column = shape;
    column.offset += offsets[index];
    u64 bits = RAMET_NAN_BITS;
    if (!values) {
      bits = 0;
    } else if (has_value && feature.is_hashed != 0) {
      const i32 bucket =
          bucket_at(values, bytes, column, hashing, sentinel, true, row, first_refused);
      if (bucket >= 0) bits = soft_round(0, (u64)bucket, 0);
    } else if (has_value) {
      bits = double_bits_of(raw_at(values, column, row), shape.type);
      if (is_missing_value(sentinel, bits)) bits = RAMET_NAN_BITS;
      if (feature.has_dictionary != 0) bits = code_bits_of(entries, feature, bits);
    }
    for (u32 rule = feature.first_rule; rule < feature.end_rule; ++rule)
      store_cell(rules[rule], keys, bits, block, get_local_id(0));
  }
}

// Sets the last of every `spacing` results to a margin, or without `margins` to 0.
KERNEL start_scores(__global const u8* margins, ColumnShape shape, i64 output_stride, u32 outputs,
                    u32 spacing, u32 rows, __global Real* results, u64 first) {
  const u32 row = get_global_id(0);
  // `shape` must not change: PoCL gives all work-items one copy of a struct argument.
  for (u32 output = 0; row < rows && output < outputs; ++output) {
    const u64 raw = margins ? raw_at(margins + output * output_stride, shape, row) : 0;
    results[first + ((u64)row * outputs + output + 1) * spacing - 1] =
        real_from_bits(double_bits_of(raw, shape.type));
  }
}
