// Histograms of dense columns, for every width. The defines:
//
//   BITS          4, 8 or 16 in a column
//   WORDS         Feature4 words in a strip: as many as local memory has tables for
//   TABLE_BINS    bins of a column in local memory. Higher ones, of 16-bit columns, go straight out
//   UNIT_HESSIANS all hessians are 1, so the second sum counts rows and there is no third
//   QUANTIZED     gradients are small levels. The first sum also counts rows, in its low
//   COUNT_BITS;
//                 chunks are short enough that nothing wraps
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
// then adds the lost 2^32 to the 64-bit total. The high part of a huge gradient goes the same way.
#include "ocl/kernels/common.cl"

#define PER_WORD (32 / BITS)
#define COLUMNS (WORDS * PER_WORD)
#define HALF_WAY 0x80000000U
#define HAS_COUNTS (!UNIT_HESSIANS && !QUANTIZED)

typedef struct {
  u32 word[WORDS];
} Words;

// Word w of the result is the row's word w ^ (lane / PER_WORD), with no run-time indexing.
static inline Words load_words(__global const u32* at, u32 lane) {
  Words words;
#if WORDS == 4
  uint4 loaded = *(__global const uint4*)at;
  loaded = (lane & PER_WORD) != 0 ? loaded.yxwz : loaded;
  vstore4((lane & 2 * PER_WORD) != 0 ? loaded.zwxy : loaded, 0, words.word);
#elif WORDS == 2
  const uint2 loaded = *(__global const uint2*)at;
  vstore2((lane & PER_WORD) != 0 ? loaded.yx : loaded, 0, words.word);
#else
  words.word[0] = *at;
#endif
  return words;
}

static inline u32 bin_in(u32 word, u32 column) {
  return word >> column % PER_WORD * BITS & ((1U << BITS) - 1);
}

// `wraps` has a bit for each step at which adding the low half of `value` left the 32-bit range.
static inline void add_lost_parts(__global i64* totals, __global const Lane* lanes,
                                  __global const u32* at, u32 lane, i64 value, u32 wraps) {
  const i64 high = value - (i32)value;
  const i64 wrap = (i32)value < 0 ? -0x100000000L : 0x100000000L;
  for (u32 steps = high != 0 ? 0xffffffffU >> (32 - COLUMNS) : wraps; steps != 0;) {
    const u32 step = 31 - clz(steps);
    steps ^= 1U << step;
    const u32 column = step ^ lane;
    const u32 bin = bin_in(at[column / PER_WORD], column);
    if (lanes[column].bins == 0 || (BITS == 16 && bin >= TABLE_BINS)) continue;
    add_atomically(totals + (lanes[column].first_entry + bin * COLUMNS),
                   high + ((wraps >> step & 1) != 0 ? wrap : 0));
  }
}

KERNEL build_histograms(__global const u8* mail, u32 tasks_at, u32 task_count, u32 cursors_at,
                        __global const u8* lane_mail, u32 strip_count, __global const u32* records,
                        u32 record_words, __global const StoredPair* pairs,
                        __global const u32* order, __global u8* pool, u32 entries) {
  __local u32 sums[TABLE_BINS * COLUMNS * 2];
#if HAS_COUNTS
  __local u32 counts[TABLE_BINS * COLUMNS];
#endif
  const u32 item = get_local_id(0);
  // Neighbouring work-groups read the same rows, and so share them in the cache.
  const u32 chunk = get_group_id(0) / strip_count;
  const u32 strip = get_group_id(0) % strip_count;
  const HistogramTask task =
      MAIL(const HistogramTask,
           tasks_at)[find_task(mail + tasks_at, sizeof(HistogramTask), task_count, chunk)];
  const RowRange rows =
      chunk_of(task, MAIL(const PartitionCursor, cursors_at), chunk - task.first_group);
  const Histogram histogram = histogram_in(pool, entries, task.slot);
  __global const Lane* lanes = (__global const Lane*)(lane_mail + task.lanes_at) + strip * COLUMNS;
  const u32 lane = item % COLUMNS;

  const u32 cells = min(lanes[0].bins, (u32)TABLE_BINS) * COLUMNS;
  for (u32 cell = item; cell < cells; cell += GROUP_SIZE) {
    vstore2((uint2)(HALF_WAY), cell, sums);
#if HAS_COUNTS
    counts[cell] = 0;
#endif
  }
  if (task.clears != 0) {
    const Lane own = lanes[lane];
    for (u32 cell = item; cell < own.bins * COLUMNS; cell += GROUP_SIZE)
      store_entry(histogram, own.first_entry + cell - lane, no_sums());
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const u32 swapped = item >> 4 & 1;
  pairs += task.first_pair;
  records += task.first_word + strip * WORDS;
  for (u32 position = rows.begin + item; position < rows.end; position += GROUP_SIZE) {
    const u32 row = row_at(order, rows.list, position);
    __global const u32* at = records + (u64)row * record_words;
    const Words words = load_words(at, lane);
    const Sums value = fixed_point_of(pairs[row], task.scale);
    const i64 first_value = QUANTIZED ? value.gradient * (1 << COUNT_BITS) + 1 : value.gradient;
    const i64 second_value = UNIT_HESSIANS ? 1 : value.hessian;
    const u32 first = (u32)(swapped != 0 ? second_value : first_value);
    const u32 second = (u32)(swapped != 0 ? first_value : second_value);
    // Adding a negative number wraps when it does not carry.
    u32 first_wraps = (i32)first < 0 ? 0xffffffffU >> (32 - COLUMNS) : 0;
    u32 second_wraps = (i32)second < 0 ? 0xffffffffU >> (32 - COLUMNS) : 0;
#pragma unroll
    for (u32 step = 0; step < COLUMNS; ++step) {
      const u32 column = step ^ lane;
      const u32 bin = bin_in(words.word[step / PER_WORD], column);
      const u32 cell = bin * COLUMNS + column;
      if (BITS == 16 && bin >= TABLE_BINS) {
        add_to_entry(histogram, lanes[column].first_entry + bin * COLUMNS, value);
        continue;
      }
      const u32 word = 2 * cell + swapped;
      if (atomic_add(sums + word, first) > ~first) first_wraps ^= 1U << step;
      if (atomic_add(sums + (word ^ 1), second) > ~second) second_wraps ^= 1U << step;
#if HAS_COUNTS
      atomic_inc(counts + cell);
#endif
    }
    if (QUANTIZED) continue;
    if ((first_wraps | second_wraps) != 0 || value.gradient != (i32)value.gradient ||
        second_value != (i32)second_value) {
      add_lost_parts(histogram.gradients, lanes, at, lane, value.gradient,
                     swapped != 0 ? second_wraps : first_wraps);
      add_lost_parts(histogram.hessians, lanes, at, lane, second_value,
                     swapped != 0 ? first_wraps : second_wraps);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const Lane own = lanes[lane];
  for (u32 cell = item; cell < min(cells, own.bins * COLUMNS); cell += GROUP_SIZE) {
    const int2 low = as_int2(vload2(cell, sums) ^ HALF_WAY);
#if QUANTIZED
    const Sums total = {low.x >> COUNT_BITS, low.y, low.x & ((1 << COUNT_BITS) - 1)};
#elif UNIT_HESSIANS
    const Sums total = {low.x, low.y * quantize((GradientPair){0, 1}, task.scale).hessian, low.y};
#else
    const Sums total = {low.x, low.y, counts[cell]};
#endif
    if (total.count != 0) add_to_entry(histogram, own.first_entry + cell - lane, total);
  }
}
