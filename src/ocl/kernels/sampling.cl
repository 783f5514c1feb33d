#include "ocl/kernels/common.cl"

// For GOSS: how many of a member's rows have gradients of each size.
KERNEL count_magnitudes(__global u8* mail, u32 counts_at, MemberRows source,
                        __global const GradientPair* pairs, __global const u32* order, u32 rows,
                        u32 outputs) {
  __local u32 counts[kMagnitudeBuckets];
  for (u32 i = get_local_id(0); i < kMagnitudeBuckets; i += GROUP_SIZE) counts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 position = get_global_id(0); position < source.rows.end;
       position += get_global_size(0)) {
    const u32 row = row_at(order, source.rows.list, position);
    atomic_inc(counts + magnitude_bucket(pairs + source.first_pair + row, rows, outputs));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 i = get_local_id(0); i < kMagnitudeBuckets; i += GROUP_SIZE) {
    if (counts[i] != 0) add_atomically(MAIL(i64, counts_at) + i, counts[i]);
  }
}

// Lists each task's sampled rows, keeping neighbours together, and counts them.
KERNEL sample_rows(__global u8* mail, u32 tasks_at, u32 counts_at, u32 groups_per_task, u32 rows,
                   __global const Real* labels, __global const float* weights,
                   __global const u32* query_starts, __global const u32* query_of_row,
                   __global GradientPair* pairs, __global u32* order) {
  const u32 kLeftOut = 0xffffffffU;
  __local u32 staged[GROUP_SIZE * kPartitionRowsPerItem];
  __local u32 tally;
  __local u32 target;
  const u32 item = get_local_id(0);
  const u32 index = get_group_id(0) / groups_per_task;
  const SampleTask task = MAIL(const SampleTask, tasks_at)[index];
  const u32 first = get_group_id(0) % groups_per_task * GROUP_SIZE * kPartitionRowsPerItem;
  for (u32 at = item; at < GROUP_SIZE * kPartitionRowsPerItem; at += GROUP_SIZE) {
    staged[at] = kLeftOut;
    if (first + at >= task.source.rows.end) continue;
    const u32 row = row_at(order, task.source.rows.list, first + at);
    // The rows of a query are drawn together, by the first of them.
    const u32 rank = task.rule.kind == kByQuery ? query_starts[query_of_row[row]] : first + at;
    if (sample_row(task.rule, task.source.first_rank + rank, labels[task.first_label + row],
                   weight_of(weights, row), pairs + task.source.first_pair + row, rows))
      staged[at] = row;
  }
  if (item == 0) tally = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  u32 own[kPartitionRowsPerItem];
  u32 taken = 0;
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    own[i] = staged[item * kPartitionRowsPerItem + i];
    taken += own[i] != kLeftOut ? 1 : 0;
  }
  u32 next = atomic_add(&tally, taken);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) target = atomic_add(MAIL(u32, counts_at) + index, tally);
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    if (own[i] != kLeftOut) staged[next++] = own[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 at = item; at < tally; at += GROUP_SIZE)
    order[task.target_list + target + at] = staged[at];
}

// A task for each tree.
KERNEL round_gradients(__global const u8* mail, u32 tasks_at, u32 groups_per_task,
                       __global const GradientPair* pairs, __global const u32* order,
                       __global char2* levels) {
  const RoundingTask task = MAIL(const RoundingTask, tasks_at)[get_group_id(0) / groups_per_task];
  const u32 position = item_in_task(groups_per_task);
  if (position >= task.source.rows.end) return;
  const u64 at = task.source.first_pair + row_at(order, task.source.rows.list, position);
  const GradientPair rounded = round_pair(task.rule, task.source.first_rank + position, pairs[at]);
  levels[at] = (char2)((char)rounded.gradient, (char)rounded.hessian);
}
