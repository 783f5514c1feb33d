// What the kernels of training share.
#include "ocl/kernels/kernel.h"
#include "ocl/kernels/tasks.h"

// An array in a mailbox.
#define MAIL(type, offset) ((__global type*)(mail + (offset)))

#define BIN_ROWS_PARAMETERS                                                                 \
  __global const u8 *dense, u64 row_step, u64 byte_step, __global const u64 *sparse_starts, \
      __global const u32 *sparse_values
#define BIN_ROWS \
  { dense, row_step, byte_step, sparse_starts, sparse_values }

#if RAMET_HAS_INT64_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
static inline void add_atomically(__global i64* total, i64 value) { atom_add(total, value); }
#else
// The total is right once all adds are done, which is all that anyone waits for.
static inline void add_atomically(__global i64* total, i64 value) {
  __global u32* words = (__global u32*)total;
  const u32 low = (u32)value;
  const u32 high = (u32)((u64)value >> 32) + (atomic_add(words, low) > ~low ? 1 : 0);
  if (high != 0) atomic_add(words + 1, high);
}
#endif

static inline void add_to_entry(Histogram histogram, u32 entry, Sums sums) {
  add_atomically(histogram.gradients + entry, sums.gradient);
  add_atomically(histogram.hessians + entry, sums.hessian);
  atomic_add(histogram.counts + entry, (u32)sums.count);
}

static inline void add_sums_atomically(__global Sums* total, Sums sum) {
  if (sum.count == 0) return;
  add_atomically(&total->gradient, sum.gradient);
  add_atomically(&total->hessian, sum.hessian);
  add_atomically(&total->count, sum.count);
}

// The task that owns a work-group. Tasks are `size` bytes apart and start with their first group.
static inline u32 find_task(__global const u8* tasks, u32 size, u32 count, u32 group) {
  u32 found = 0;
  for (u32 span = count; span > 1; span -= span / 2) {
    const u32 probe = found + span / 2;
    if (*(__global const u32*)(tasks + probe * size) <= group) found = probe;
  }
  return found;
}

#define OWN_TASK_IN_LIST(type) \
  MAIL(const type, tasks_at)[find_task(mail + tasks_at, sizeof(type), task_count, get_group_id(0))]

// The part of a task's rows for its `part`th work-group, if each takes `size` of them.
static inline RowRange part_of(RowRange rows, u32 part, u32 size) {
  rows.begin = min(rows.end, rows.begin + part * size);
  rows.end = min(rows.end, rows.begin + size);
  return rows;
}

// For launches in which every task has `groups` work-groups: a work-item's place among its task's.
static inline u32 item_in_task(u32 groups) {
  return (u32)get_group_id(0) % groups * GROUP_SIZE + get_local_id(0);
}

static inline u32 row_at(__global const u32* order, u64 list, u32 position) {
  return list == RAMET_UNLISTED ? position : order[list + position];
}

// One of the equal chunks of a histogram task's rows.
static inline RowRange chunk_of(HistogramTask task, __global const PartitionCursor* cursors,
                                u32 chunk) {
  RowRange rows = task.rows;
  if (task.cursor != kNoCursor) {
    const u32 middle = rows.begin + cursors[task.cursor].lefts;
    if (task.is_right != 0) {
      rows.begin = middle;
    } else {
      rows.end = middle;
    }
  }
  return part_of(rows, chunk, (rows.end - rows.begin + task.chunks - 1) / task.chunks);
}

// With QUANTIZED, gradients are stored as their levels.
#if QUANTIZED
typedef char2 StoredPair;
static inline Sums fixed_point_of(StoredPair pair, FixedScale scale) {
  return (Sums){pair.x, pair.y, 1};
}
#else
typedef float2 StoredPair;
static inline Sums fixed_point_of(StoredPair pair, FixedScale scale) {
  return quantize((GradientPair){pair.x, pair.y}, scale);
}
#endif

static inline float weight_of(__global const float* weights, u32 row) {
  return weights != 0 ? weights[row] : 1.0F;
}
