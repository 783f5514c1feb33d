// The channels of a tree with vector leaves. leaves.cl has the sums of its outputs.
#include "math/channels.h"
#include "ocl/kernels/common.cl"

// A task for each channel of each member.
KERNEL build_channels(__global const u8* mail, u32 terms_at, u32 groups_per_task, u32 outputs,
                      u32 channels, u32 rows, __global const GradientPair* output_pairs,
                      __global GradientPair* channel_pairs) {
  const u32 row = item_in_task(groups_per_task);
  if (row >= rows) return;
  const u32 task = get_group_id(0) / groups_per_task;
  const u32 first_output = task / channels * outputs;
  channel_pairs[(u64)task * rows + row] =
      channel_pair(MAIL(const ChannelTerm, terms_at) + first_output, outputs, task % channels,
                   channels, output_pairs + (u64)first_output * rows + row, rows);
}

// kItemsPerSide work-items share the bins of each task.
KERNEL sum_sides(__global u8* mail, u32 tasks_at, u32 task_count, u32 sums_at, __global u8* pool,
                 u32 entries) {
  const u32 index = get_global_id(0) / kItemsPerSide;
  if (index >= task_count) return;
  const SideTask task = MAIL(const SideTask, tasks_at)[index];
  const Histogram histogram = histogram_in(pool, entries, task.slot);
  const i32 implied_bin = task.rule.place.implied_bin;
  Sums sum = no_sums();
  for (u32 bin = get_global_id(0) % kItemsPerSide; bin < task.rule.place.bins;
       bin += kItemsPerSide) {
    if (goes_left(task.rule, MAIL(const u32, task.words_at), bin) != (task.is_left != 0)) continue;
    const u32 entry = task.first_entry + stored_index(implied_bin, bin) * task.entry_stride;
    sum = add_sums(sum, load_entry(histogram, entry));
  }
  add_sums_atomically(MAIL(Sums, sums_at) + index, sum);
}
