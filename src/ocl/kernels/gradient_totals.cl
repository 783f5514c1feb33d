#include "ocl/kernels/common.cl"

// Most rows share a few exponents, so neighbouring work-items count in different copies.
#define COPIES 8

// Adds the sums of all work-items to `total`.
LOCAL_FUNCTION void add_group_sums(__local Sums* partial, Sums sum, __global Sums* total) {
  const u32 item = get_local_id(0);
  partial[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 16) {
    for (u32 i = item + 16; i < GROUP_SIZE; i += 16) sum = add_sums(sum, partial[i]);
    partial[item] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) {
    for (u32 i = 1; i < 16; ++i) sum = add_sums(sum, partial[i]);
    add_sums_atomically(total, sum);
  }
}

// A GradientCensus, in 64-bit words: the counts of gradients and of hessians, then their two peaks.
#define CENSUS_WORDS (2 * kExponentBuckets + 2)
// Counts the exponents of each task's gradients. It also totals them at the task's scale, which is
// a guess. If the counts confirm it, sum_gradients need not run.
KERNEL take_census(__global u8* mail, u32 tasks_at, u32 counts_at, u32 totals_at,
                   __global const float2* pairs, __global const u32* order, u32 groups_per_task) {
  __local Sums partial[GROUP_SIZE];
  __local u32 counts[2 * kExponentBuckets * COPIES];
  __local u32 peaks[2];
  const u32 item = get_local_id(0);
  const u32 index = get_group_id(0) / groups_per_task;
  for (u32 i = item; i < 2 * kExponentBuckets * COPIES; i += GROUP_SIZE) counts[i] = 0;
  if (item < 2) peaks[item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const TotalTask task = MAIL(const TotalTask, tasks_at)[index];
  pairs += task.first_pair;
  Sums sum = no_sums();
  uint2 peak = 0;
  for (u32 position = task.rows.begin + item_in_task(groups_per_task); position < task.rows.end;
       position += groups_per_task * GROUP_SIZE) {
    const float2 pair = pairs[row_at(order, task.rows.list, position)];
    sum = add_sums(sum, quantize((GradientPair){pair.x, pair.y}, task.scale));
    peak = max(peak, (uint2)(size_bits(pair.x), size_bits(pair.y)));
    atomic_inc(counts + exponent_bucket(pair.x) * COPIES + item % COPIES);
    atomic_inc(counts + (kExponentBuckets + exponent_bucket(pair.y)) * COPIES + item % COPIES);
  }
  atomic_max(peaks, peak.x);
  atomic_max(peaks + 1, peak.y);
  add_group_sums(partial, sum, MAIL(Sums, totals_at) + index);
  barrier(CLK_LOCAL_MEM_FENCE);
  __global i64* census = MAIL(i64, counts_at) + index * CENSUS_WORDS;
  if (item < 2) atomic_max((__global u32*)(census + 2 * kExponentBuckets + item), peaks[item]);
  for (u32 bucket = item; bucket < 2 * kExponentBuckets; bucket += GROUP_SIZE) {
    u32 total = 0;
    for (u32 copy = 0; copy < COPIES; ++copy) total += counts[bucket * COPIES + copy];
    if (total != 0) add_atomically(census + bucket, total);
  }
}

KERNEL sum_gradients(__global u8* mail, u32 tasks_at, u32 totals_at,
                     __global const StoredPair* pairs, __global const u32* order,
                     u32 groups_per_task) {
  __local Sums partial[GROUP_SIZE];
  const u32 index = get_group_id(0) / groups_per_task;
  const TotalTask task = MAIL(const TotalTask, tasks_at)[index];
  Sums sum = no_sums();
  for (u32 position = task.rows.begin + item_in_task(groups_per_task); position < task.rows.end;
       position += groups_per_task * GROUP_SIZE) {
    sum = add_sums(sum,
                   fixed_point_of(pairs[task.first_pair + row_at(order, task.rows.list, position)],
                                  task.scale));
  }
  add_group_sums(partial, sum, MAIL(Sums, totals_at) + index);
}
