#include "ocl/kernels/common.cl"

// Copies histograms into a message for the other ranks, or their sums back from it.
KERNEL exchange_histograms(__global const u8* mail, u32 tasks_at, u32 task_count,
                           __global const u8* run_mail, __global u8* pool, u32 entries,
                           __global i64* message, u32 is_return) {
  const ExchangeTask task = OWN_TASK_IN_LIST(ExchangeTask);
  const EntryRun run =
      ((__global const EntryRun*)(run_mail + task.runs_at))[get_group_id(0) - task.first_group];
  const Histogram histogram = histogram_in(pool, entries, task.slot);
  message += task.first_word;
  for (u32 i = get_local_id(0); i < run.count; i += GROUP_SIZE) {
    if (is_return != 0) {
      store_entry(histogram, run.first_entry + i * run.stride,
                  unpack_entry(task.packing, message, run.first_item + i));
    } else {
      pack_entry(task.packing, load_entry(histogram, run.first_entry + i * run.stride), message,
                 run.first_item + i);
    }
  }
}
