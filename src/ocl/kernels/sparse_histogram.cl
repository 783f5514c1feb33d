#include "ocl/kernels/common.cl"

// Work-items that share a row, so that their reads of its values lie side by side.
#define TEAM 8

// Sparse values are too many for local memory, and each is so rare that global atomics seldom meet.
KERNEL build_sparse_histograms(__global const u8* mail, u32 tasks_at, u32 task_count,
                               u32 cursors_at, __global const u64* starts,
                               __global const u32* values, u32 first_entry,
                               __global const StoredPair* pairs, __global const u32* order,
                               __global u8* pool, u32 entries) {
  const u32 chunk = get_group_id(0);
  const HistogramTask task = OWN_TASK_IN_LIST(HistogramTask);
  const RowRange rows =
      chunk_of(task, MAIL(const PartitionCursor, cursors_at), chunk - task.first_group);
  const Histogram histogram = histogram_in(pool, entries, task.slot);
  for (u32 position = rows.begin + get_local_id(0) / TEAM; position < rows.end;
       position += GROUP_SIZE / TEAM) {
    const u32 row = row_at(order, rows.list, position);
    const Sums sums = fixed_point_of(pairs[task.first_pair + row], task.scale);
    const u64 end = starts[row + 1];
    for (u64 i = starts[row] + get_local_id(0) % TEAM; i < end; i += TEAM) {
      add_to_entry(histogram, first_entry + values[i], sums);
    }
  }
}
