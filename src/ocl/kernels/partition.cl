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

// Copies `count` rows from position `first` on to `staged`, with a flag on those that go left.
LOCAL_FUNCTION void stage_rows(__local u32* staged, __local u8* side_of_byte, PartitionTask task,
                               u32 first, u32 count, __global const u32* order,
                               __global const u32* bitsets, BinRows bins) {
  const u32 item = get_local_id(0);
  const bool has_table = fits_byte(task.rule.place);
  // All of a work-item's loads are in flight together. Past the end, it reads row 0.
  u32 rows[kPartitionRowsPerItem];
  u8 bytes[kPartitionRowsPerItem];
  if (has_table) {
    const i32 own = count - item;
    if (task.rows.list == RAMET_UNLISTED) {
#pragma unroll
      for (i32 i = 0; i < kPartitionRowsPerItem; ++i)
        rows[i] = i * GROUP_SIZE < own ? first + item + i * GROUP_SIZE : 0;
    } else {
      __global const u32* list = order + task.rows.list + first + item;
#pragma unroll
      for (i32 i = 0; i < kPartitionRowsPerItem; ++i)
        rows[i] = i * GROUP_SIZE < own ? list[i * GROUP_SIZE] : 0;
    }
    for (u32 byte = item; byte < 256; byte += GROUP_SIZE)
      side_of_byte[byte] = byte_goes_left(task.rule, bitsets, byte);
    __global const u8* column = first_byte_of(bins, task.rule.place);
#pragma unroll
    for (u32 i = 0; i < kPartitionRowsPerItem; ++i)
      bytes[i] = column[(u64)rows[i] * (u32)bins.row_step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (has_table) {
#pragma unroll
    for (u32 i = 0; i < kPartitionRowsPerItem; ++i)
      staged[i * GROUP_SIZE + item] = rows[i] + side_of_byte[bytes[i]] * LEFT_FLAG;
    return;
  }
  for (u32 at = item; at < count; at += GROUP_SIZE) {
    const u32 row = row_at(order, task.rows.list, first + at);
    const bool left = goes_left(task.rule, bitsets, read_bin(bins, task.rule.place, row));
    staged[at] = left ? row + LEFT_FLAG : row;
  }
}

// Copies each task's rows to its target list: those that go left from the front of the range, the
// others from its back. A work-group sorts its rows in local memory, keeping neighbours together,
// and claims room for them with the task's cursor.
//
// The work-groups past `partition_groups` clear histograms instead, which saves a launch.
KERNEL partition_rows(__global u8* mail, u32 tasks_at, u32 task_count, u32 partition_groups,
                      u32 cursors_at, u32 clears_at, u32 clear_count, __global u32* order,
                      __global u8* pool, u32 entries, BIN_ROWS_PARAMETERS) {
  __local u32 staged[GROUP_ROWS];
  __local u8 side_of_byte[256];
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
  if (item == 0) tally = 0;
  stage_rows(staged, side_of_byte, task, first, count, order, MAIL(const u32, 0), bins);
  barrier(CLK_LOCAL_MEM_FENCE);

  const u32 own = min(sub_sat(count, item * kPartitionRowsPerItem), (u32)kPartitionRowsPerItem);
  u32 rows[kPartitionRowsPerItem];
  u32 own_lefts = 0;
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    rows[i] = i < own ? staged[item * kPartitionRowsPerItem + i] : 0;
    own_lefts += rows[i] / LEFT_FLAG;
  }
  const u32 before = atomic_add(&tally, own_lefts + ((own - own_lefts) << 16));
  barrier(CLK_LOCAL_MEM_FENCE);

  const u32 lefts = tally & 0xffff;
  if (item == 0) {
    __global PartitionCursor* cursor = MAIL(PartitionCursor, cursors_at) + task.cursor;
    const u32 lefts_before = atomic_add(&cursor->lefts, lefts);
    const u32 rights_before = atomic_add(&cursor->rights, count - lefts);
    targets[0] = task.rows.begin + lefts_before;
    targets[1] = task.rows.end - rights_before - count;
  }
  u32 next_left = before & 0xffff;
  u32 next_right = lefts + (before >> 16);
#pragma unroll
  for (u32 i = 0; i < kPartitionRowsPerItem; ++i) {
    const u32 left = rows[i] / LEFT_FLAG;
    if (i < own) staged[left != 0 ? next_left : next_right] = rows[i];
    next_left += left;
    next_right += 1 - left;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  __global u32* target = order + task.target_list;
  const u32 left_at = targets[0] + item;
  const u32 right_at = targets[1] + item;
#pragma unroll
  for (i32 i = 0; i < kPartitionRowsPerItem; ++i) {
    const u32 row = staged[i * GROUP_SIZE + item];
    if (i * GROUP_SIZE < (i32)(count - item))
      target[(row >= LEFT_FLAG ? left_at : right_at) + i * GROUP_SIZE] = row % LEFT_FLAG;
  }
}
