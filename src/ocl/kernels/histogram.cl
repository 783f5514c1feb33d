// Histograms of dense columns, for every width. The defines:
//
//   BITS           4, 8 or 16 in a column
//   WORDS          Feature4 words in a strip: as many as local memory has tables for
//   TABLE_BINS     bins of a column in local memory. Higher ones, of 16 bits, go straight out
//   UNIT_HESSIANS  all hessians are 1, so the second sum counts rows and there is no third
//   QUANTIZED      gradients are small levels, and chunks are short enough that nothing wraps
//   COUNT_BITS     if so, this many low bits of the first sum count rows
//
// A work-group sums one chunk of rows for one strip of columns, a row per work-item at a time.
//
// Banks. The table is [bin][column][gradient, hessian]. At step i, a work-item updates column
// i ^ lane, and the upper half of each 32 work-items adds the hessian first. So whatever their
// bins, 32 neighbours touch 32 different banks:
//
//   work-item   0    1    2  ...  15     16   17  ...  31
//   step 0     0g   1g   2g      15g     0h   1h      15h
//   step 1     1g   0g   3g      14g     1h   0h      14h
//
// Carries. Local sums have 32 bits, since wider atomics are slow or absent. They start half way up.
// Each add returns the old word, which shows whether it wrapped; that is rare, and the work-item
// then adds what was lost to the 64-bit total. The high part of a huge gradient goes the same way.
// That path must hold no loop: after one with an atomic, NVIDIA's warps stay split for good.
//
// A *sole* task has few rows, and one chunk. It keeps its carries in the spare bits of the counts,
// and so can store its sums, where other tasks add theirs to entries that were cleared before:
//
//   | 8 bits: carries of the hessian | 8 bits: of the gradient | 16 bits: rows |
#include "ocl/kernels/common.cl"

#define PER_WORD (32 / BITS)
#define COLUMNS (WORDS * PER_WORD)
#define HALF_WAY 0x80000000U
#define HAS_COUNTS (!UNIT_HESSIANS && !QUANTIZED)
// Steps that share one test for carries.
#define RUN (COLUMNS < 4 ? COLUMNS : 4)
// Places in the table are reckoned in bytes, which saves a shift for each atomic.
#define CELL_BYTES 8
#define BIN_BYTES (COLUMNS * CELL_BYTES)
#define SUM_AT(offset) ((__local u32*)((__local u8*)sums + (offset)))

typedef struct {
  u32 word[WORDS];
} Words;

static inline Words load_words(__global const Feature4* at) {
  Words words;
#if WORDS == 4
  vstore4(*(__global const uint4*)at, 0, words.word);
#elif WORDS == 2
  vstore2(*(__global const uint2*)at, 0, words.word);
#else
  words.word[0] = at->columns;
#endif
  return words;
}

// Word w of the result is word w ^ (lane / PER_WORD), with no run-time indexing.
static inline Words shuffle_words(Words words, u32 lane) {
#if WORDS == 4
  uint4 all = vload4(0, words.word);
  all = (lane & PER_WORD) != 0 ? all.yxwz : all;
  vstore4((lane & 2 * PER_WORD) != 0 ? all.zwxy : all, 0, words.word);
#elif WORDS == 2
  const uint2 all = vload2(0, words.word);
  vstore2((lane & PER_WORD) != 0 ? all.yx : all, 0, words.word);
#endif
  return words;
}

// Where the table has the bin of column step ^ lane.
static inline u32 bin_offset(Words shuffled, u32 step, u32 lane) {
  const u32 turn = 31 - clz((u32)BIN_BYTES) - (step % PER_WORD ^ lane) * BITS;
  return rotate(shuffled.word[step / PER_WORD], turn) & ((1U << BITS) - 1) * BIN_BYTES;
}

static inline bool is_in_table(u32 offset) { return BITS < 16 || offset < TABLE_BINS * BIN_BYTES; }

// Adding `value` to `old` wraps if this passes ~abs(value).
static inline u32 wrap_level(u32 old, i32 value) { return old + min(value, 0); }

// A multiple of 2^32.
static inline i64 lost_part(u32 old, i64 value) { return value + old - (old + (u32)value); }

static inline Sums with_carries(Sums low) {
  const u32 rows = (u32)low.count & ((1U << kSoleCountBits) - 1);
  const i32 of_gradient = (i8)((u32)low.count >> kSoleCountBits);
  const i32 of_hessian = (((i32)low.count >> kSoleCountBits) - of_gradient) >> 8;
  return (Sums){low.gradient + of_gradient * 0x100000000L, low.hessian + of_hessian * 0x100000000L,
                rows};
}

LOCAL_FUNCTION void add_row(__local u32* sums, __local u32* counts, Histogram strip, bool is_sole,
                            Words words, Sums row) {
  const u32 lane = get_local_id(0) % COLUMNS;
  const u32 swapped = get_local_id(0) >> 4 & 1;
  const u32 own_offset = lane * CELL_BYTES + swapped * 4;
  const i64 gradient = QUANTIZED ? row.gradient * (1 << COUNT_BITS) + 1 : row.gradient;
  const i64 hessian = UNIT_HESSIANS ? 1 : row.hessian;
  const bool is_huge = gradient != (i32)gradient || hessian != (i32)hessian;
  const i32 first = (i32)(swapped != 0 ? hessian : gradient);
  const i32 second = (i32)(swapped != 0 ? gradient : hessian);
  words = shuffle_words(words, lane);
#pragma unroll
  for (u32 start = 0; start < COLUMNS; start += RUN) {
    u32 offsets[RUN];
    uint2 old[RUN];
    uint2 level = 0;
#pragma unroll
    for (u32 i = 0; i < RUN; ++i) {
      offsets[i] = (bin_offset(words, start + i, lane) | own_offset) ^ (start + i) * CELL_BYTES;
      if (!is_in_table(offsets[i])) {
        add_to_entry(strip, offsets[i] / CELL_BYTES, row);
        continue;
      }
      old[i].x = atomic_add(SUM_AT(offsets[i]), first);
      old[i].y = atomic_add(SUM_AT(offsets[i] ^ 4), second);
      if (HAS_COUNTS) atomic_inc(counts + offsets[i] / CELL_BYTES);
      level = max(level, (uint2)(wrap_level(old[i].x, first), wrap_level(old[i].y, second)));
    }
    if (QUANTIZED || !(is_huge || level.x > ~abs(first) || level.y > ~abs(second))) continue;
#pragma unroll
    for (u32 i = 0; i < RUN; ++i) {
      if (!is_in_table(offsets[i])) continue;
      const uint2 before = swapped != 0 ? old[i].yx : old[i];
      const u32 cell = offsets[i] / CELL_BYTES;
      const i64 lost_gradient = lost_part(before.x, gradient);
      const i64 lost_hessian = lost_part(before.y, hessian);
      if (is_sole) {
        const u32 carries = (u32)(lost_gradient >> 32) + ((u32)(lost_hessian >> 32) << 8);
        atomic_add(HAS_COUNTS ? counts + cell : sums + 2 * cell + 1, carries << kSoleCountBits);
      } else {
        if (lost_gradient != 0) add_atomically(strip.gradients + cell, lost_gradient);
        if (lost_hessian != 0) add_atomically(strip.hessians + cell, lost_hessian);
      }
    }
  }
}

KERNEL build_histograms(__global const u8* mail, u32 tasks_at, u32 task_count, u32 cursors_at,
                        __global const u8* lane_mail, u32 strip_count,
                        __global const Feature4* records, u32 record_words,
                        __global const StoredPair* pairs, __global const u32* order,
                        __global u8* pool, u32 entries) {
  __local u32 sums[TABLE_BINS * COLUMNS * 2];
  __local u32 counts[HAS_COUNTS ? TABLE_BINS * COLUMNS : 1];
  const u32 item = get_local_id(0);
  // Neighbouring work-groups read the same rows, and so share them in the cache.
  const u32 chunk = get_group_id(0) / strip_count;
  const u32 strip_index = get_group_id(0) % strip_count;
  const HistogramTask task =
      MAIL(const HistogramTask,
           tasks_at)[find_task(mail + tasks_at, sizeof(HistogramTask), task_count, chunk)];
  RowRange rows = chunk_of(task, MAIL(const PartitionCursor, cursors_at), chunk - task.first_group);
  const Lane first_lane =
      ((__global const Lane*)(lane_mail + task.lanes_at))[strip_index * COLUMNS];
  const Histogram strip =
      entries_from(histogram_in(pool, entries, task.slot), first_lane.first_entry);
  if (first_lane.bins == 0) rows.end = rows.begin;  // only other trees need this strip
  pairs += task.first_pair;
  records += task.first_word + strip_index * WORDS;

  // Rows are scattered, so a work-item loads each a turn before it adds it, and its number a turn
  // before that. Past the end it loads a row again.
  u32 position = rows.begin + item;
  u32 row = position < rows.end ? row_at(order, rows.list, position) : 0;
  Words next_words = load_words(records + (u64)row * record_words);
  StoredPair next_pair = pairs[row];
  if (position + GROUP_SIZE < rows.end) row = row_at(order, rows.list, position + GROUP_SIZE);

  const u32 cells = min(first_lane.bins, (u32)TABLE_BINS) * COLUMNS;
  for (u32 cell = item; cell < cells; cell += GROUP_SIZE) {
    vstore2((uint2)(HALF_WAY), cell, sums);
    if (HAS_COUNTS) counts[cell] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (; position < rows.end; position += GROUP_SIZE) {
    const Words words = next_words;
    const Sums value = fixed_point_of(next_pair, task.scale);
    next_words = load_words(records + (u64)row * record_words);
    next_pair = pairs[row];
    if (position + 2 * GROUP_SIZE < rows.end)
      row = row_at(order, rows.list, position + 2 * GROUP_SIZE);
    add_row(sums, counts, strip, task.is_sole != 0, words, value);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (u32 cell = item; cell < cells; cell += GROUP_SIZE) {
    const int2 low = as_int2(vload2(cell, sums) ^ HALF_WAY);
#if QUANTIZED
    const Sums total = {low.x >> COUNT_BITS, low.y, low.x & ((1 << COUNT_BITS) - 1)};
#else
    Sums total = {low.x, low.y, HAS_COUNTS ? counts[cell] : (u32)low.y};
    if (task.is_sole != 0) total = with_carries(total);
    if (UNIT_HESSIANS)
      total.hessian = total.count * quantize((GradientPair){0, 1}, task.scale).hessian;
#endif
    if (task.is_sole != 0) {
      store_entry(strip, cell, total);
    } else if (total.count != 0) {
      add_to_entry(strip, cell, total);
    }
  }
}
