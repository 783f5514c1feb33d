#include "ocl/kernels/common.cl"

#define GROUP_ROWS (GROUP_SIZE * kPartitionRowsPerItem)
// Row numbers leave the top bit free.
#define LEFT_FLAG 0x80000000U

static inline void clear_entries(__global const ClearTask* tasks, u32 count, u32 group,
                                 __global u8* pool, u32 entries) {
  const ClearTask task =
      tasks[find_task((__global const u8*)tasks, sizeof(ClearTask), count, group)];
  const Histogram histogram = histogram_in(pool, entries, task.slot);
  const u32 first = (group - task.first_group) * GROUP_SIZE * kClearedPerItem;
  const u32 end = min(task.entries, first + GROUP_SIZE * kClearedPerItem);
  for (u32 i = first + get_local_id(0); i < end; i += GROUP_SIZE)
    store_entry(histogram, task.first_entry + i, no_sums());
}

// Copies each task's rows to its target list: those that go left from the front of the range, the
// others from its back. A work-group sorts its rows in local memory, keeping neighbours together,
// and claims room for them with the task's cursor.
//
// The work-groups past `partition_groups` clear histograms instead, which saves a launch.
KERNEL partition_rows(__global u8* mail, u32 tasks_at, u32 task_count, u32 partition_groups,
                      u32 cursors_at, u32 bitsets_at, u32 clears_at, u32 clear_count,
                      __global u32* order, __global u8* pool, u32 entries, BIN_ROWS_PARAMETERS) {
  __local u32 staged[GROUP_ROWS];
  __local u32 tally;  // lefts in the low half, rights in the high half
  __local u32 targets[2];
  const u32 item = get_local_id(0);
  const u32 group = get_group_id(0);
  if (group >= partition_groups) {
    clear_entries(MAIL(const ClearTask, clears_at), clear_count, group - partition_groups, pool,
                  entries);
    return;
  }
  const u32 index = find_task(mail + tasks_at, sizeof(PartitionTask), task_count, group);
  const PartitionTask task = MAIL(const PartitionTask, tasks_at)[index];
  const u32 first = task.rows.begin + (group - task.first_group) * GROUP_ROWS;
  const u32 count = min((u32)GROUP_ROWS, task.rows.end - first);
  const BinRows bins = BIN_ROWS;

  // Past the end the last row is read again, so that all loads can be in flight together.
  u32 rows[kPartitionRowsPerItem];
  u32 values[kPartitionRowsPerItem];
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    rows[i] = row_at(order, task.rows.list, first + min(count - 1, i * GROUP_SIZE + item));
  }
  if (task.rule.place.bits == 4 || task.rule.place.bits == 8) {
#pragma unroll
    for (u32 i = 0; i < kPartitionRowsPerItem; ++i)
      values[i] = read_dense_value(bins, task.rule.place, rows[i]);
  } else {
#pragma unroll
    for (u32 i = 0; i < kPartitionRowsPerItem; ++i)
      values[i] = read_value(bins, task.rule.place, rows[i]);
  }
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    const bool left =
        goes_left(task.rule, MAIL(const u32, bitsets_at), bin_of_value(task.rule.place, values[i]));
    staged[i * GROUP_SIZE + item] = left ? rows[i] | LEFT_FLAG : rows[i];
  }
  if (item == 0) tally = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  u32 mine = 0;
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    const u32 at = item * kPartitionRowsPerItem + i;
    rows[i] = staged[at];
    if (at < count) mine += rows[i] >= LEFT_FLAG ? 1 : 0x10000;
  }
  const u32 before = atomic_add(&tally, mine);
  barrier(CLK_LOCAL_MEM_FENCE);

  const u32 lefts = tally & 0xffff;
  if (item == 0) {
    __global PartitionCursor* cursor = MAIL(PartitionCursor, cursors_at) + index;
    targets[0] = task.rows.begin + atomic_add(&cursor->lefts, lefts);
    targets[1] = task.rows.end - atomic_add(&cursor->rights, count - lefts) - count;
  }
  u32 next_left = before & 0xffff;
  u32 next_right = lefts + (before >> 16);
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    if (item * kPartitionRowsPerItem + i < count) {
      staged[rows[i] >= LEFT_FLAG ? next_left++ : next_right++] = rows[i] & ~LEFT_FLAG;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (u32 at = item; at < count; at += GROUP_SIZE) {
    order[task.target_list + (targets[at < lefts ? 0 : 1] + at)] = staged[at];
  }
}
