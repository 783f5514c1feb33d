#include "math/row_sampling.h"
#include "ocl/kernels/common.cl"

KERNEL count_magnitudes(__global u8* mail, u32 counts_at, __global const GradientPair* pairs,
                        u32 rows, u32 outputs) {
  __local u32 counts[kMagnitudeBuckets];
  for (u32 i = get_local_id(0); i < kMagnitudeBuckets; i += GROUP_SIZE) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 row = get_global_id(0); row < rows; row += get_global_size(0)) {
    atomic_inc(counts + magnitude_bucket(pairs + row, rows, outputs));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 i = get_local_id(0); i < kMagnitudeBuckets; i += GROUP_SIZE) {
    if (counts[i] != 0) add_atomically(MAIL(i64, counts_at) + i, counts[i]);
  }
}

// Lists the sampled rows, keeping neighbours together, and counts them. A double is positive if its
// bits are, so the labels need no fp64.
KERNEL sample_rows(__global u8* mail, u32 count_at, SampleRule rule, u64 first_row, u32 rows,
                   __global const i64* label_bits, __global const float* weights,
                   __global const u32* query_starts, __global const u32* query_of_row,
                   __global GradientPair* pairs, __global u32* order, u64 list) {
  __local u32 staged[GROUP_SIZE * kPartitionRowsPerItem];
  __local u32 tally;
  __local u32 target;
  const u32 item = get_local_id(0);
  const u32 first = get_group_id(0) * GROUP_SIZE * kPartitionRowsPerItem;
  for (u32 at = item; at < GROUP_SIZE * kPartitionRowsPerItem; at += GROUP_SIZE) {
    const u32 row = first + at;
    staged[at] =
        row < rows &&
        sample_row(rule,
                   first_row + (rule.kind == kByQuery ? query_starts[query_of_row[row]] : row),
                   label_bits[row] > 0, weight_of(weights, row), pairs + row, rows);
  }
  if (item == 0) tally = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  u32 taken = 0;
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i)
    taken |= staged[item * kPartitionRowsPerItem + i] << i;
  u32 next = atomic_add(&tally, popcount(taken));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) target = atomic_add(MAIL(u32, count_at), tally);
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    if ((taken >> i & 1) != 0) staged[next++] = first + item * kPartitionRowsPerItem + i;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 at = item; at < tally; at += GROUP_SIZE) order[list + target + at] = staged[at];
}

KERNEL round_gradients(__global const u8* mail, u32 rules_at, u32 outputs, u64 first_row, u32 rows,
                       __global const GradientPair* pairs, __global char2* levels) {
  const u32 row = get_global_id(0);
  for (u32 output = 0; row < rows && output < outputs; ++output) {
    const u64 at = (u64)output * rows + row;
    const GradientPair rounded =
        round_pair(MAIL(const RoundingRule, rules_at)[output], first_row + row, pairs[at]);
    levels[at] = (char2)((char)rounded.gradient, (char)rounded.hessian);
  }
}
