// Hashes a caller's columns, and readies them for prediction, with a work-item for each row.
#include "math/cells.h"
#include "ocl/kernels/read_column.cl"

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

// A work-group fills one block's cells of `step` features. Feature i has the rules from
// first_rules[i] up to the next one's.
KERNEL fill_cells(COLUMN_PARAMETERS, u32 first_feature, u32 end_feature, u32 step,
                  __global const u32* first_rules, __global const CellRule* rules,
                  __global const u64* keys, u64 first_row, u32 rows, __global u8* blocks,
                  u32 block_bytes) {
  const Columns columns = COLUMNS;
  const u32 parts = (end_feature - first_feature + step - 1) / step;
  const u32 block = get_group_id(0) / parts;
  const u32 row = block * kLanes + get_local_id(0);
  if (row >= rows) return;
  const u32 begin = first_feature + get_group_id(0) % parts * step;
  for (u32 index = begin; index < begin + step && index < end_feature; ++index) {
    const u64 bits = feature_bits(columns, features[index], first_row + row);
    for (u32 rule = first_rules[index]; rule < first_rules[index + 1]; ++rule)
      store_cell(rules[rule], keys, bits, blocks + (u64)block * block_bytes, get_local_id(0));
  }
}

// Sets the last of every `spacing` results to a margin, or without `margins` to 0.
KERNEL start_scores(MARGIN_PARAMETERS, u32 outputs, u32 spacing, u32 rows, __global Real* results,
                    u64 first) {
  const u32 row = get_global_id(0);
  for (u32 output = 0; row < rows && output < outputs; ++output) {
    results[first + ((u64)row * outputs + output + 1) * spacing - 1] =
        margin_at(margins, margin_shape, output_stride, row, output);
  }
}
