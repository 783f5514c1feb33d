// A radix sort of many lists of `count` keys, of the type KEY. Each digit takes three launches, in
// which a list is cut into tiles of a work-group each.
#include "ocl/kernels/column_tasks.h"
#include "ocl/kernels/kernel.h"

#define TILE (GROUP_SIZE * kSortedPerItem)
#define HALF_DIGITS 16

static inline u32 digit_at(KEY key, u32 shift) { return (u32)(key >> shift) % kSortDigits; }

// The sum of the values of the work-items before this one. `sums` has room for GROUP_SIZE + 16.
LOCAL_FUNCTION u32 sum_before(__local u32* sums, u32 value) {
  const u32 item = get_local_id(0);
  const u32 run = GROUP_SIZE / 16;
  sums[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 16) {
    u32 total = 0;
    for (u32 i = item * run; i < (item + 1) * run; ++i) {
      const u32 own = sums[i];
      sums[i] = total;
      total += own;
    }
    sums[GROUP_SIZE + item] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  u32 before = sums[item];
  for (u32 i = 0; i < item / run; ++i) before += sums[GROUP_SIZE + i];
  return before;
}

// Into counts[list][tile][digit].
KERNEL count_digits(__global const KEY* keys, u32 count, u32 tiles, u32 shift,
                    __global u32* counts) {
  LOCAL_ARRAY u32 own[kSortDigits];
  const u32 item = get_local_id(0);
  const u32 first = get_group_id(0) % tiles * TILE;
  keys += (u64)(get_group_id(0) / tiles) * count;
  own[item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 at = first + item; at < first + TILE && at < count; at += GROUP_SIZE)
    atomic_add(own + digit_at(keys[at], shift), 1U);
  barrier(CLK_LOCAL_MEM_FENCE);
  counts[get_global_id(0)] = own[item];
}

// A work-group for each list, and a work-item for each digit. It turns counts into places.
KERNEL place_digits(u32 tiles, __global u32* counts) {
  LOCAL_ARRAY u32 sums[GROUP_SIZE + 16];
  counts += (u64)get_group_id(0) * tiles * kSortDigits + get_local_id(0);
  u32 total = 0;
  for (u32 tile = 0; tile < tiles; ++tile) total += counts[tile * kSortDigits];
  u32 place = sum_before(sums, total);
  for (u32 tile = 0; tile < tiles; ++tile) {
    const u32 own = counts[tile * kSortDigits];
    counts[tile * kSortDigits] = place;
    place += own;
  }
}

// Sorts a tile by half a digit, and keeps the order of equal ones.
LOCAL_FUNCTION void sort_tile(__local KEY* staged, __local u16* counts, __local u32* sums,
                              u32 shift) {
  const u32 item = get_local_id(0);
  KEY keys[kSortedPerItem];
  u32 ranks[kSortedPerItem];
  for (u32 i = 0; i < HALF_DIGITS; ++i) counts[i * GROUP_SIZE + item] = 0;
#pragma unroll
  for (u32 i = 0; i < kSortedPerItem; ++i) {
    keys[i] = staged[item * kSortedPerItem + i];
    ranks[i] = counts[digit_at(keys[i], shift) % HALF_DIGITS * GROUP_SIZE + item]++;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  __local u16* run = counts + item * HALF_DIGITS;
  u32 total = 0;
  for (u32 i = 0; i < HALF_DIGITS; ++i) total += run[i];
  u32 place = sum_before(sums, total);
  for (u32 i = 0; i < HALF_DIGITS; ++i) {
    const u32 own = run[i];
    run[i] = place;
    place += own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
  for (u32 i = 0; i < kSortedPerItem; ++i)
    staged[counts[digit_at(keys[i], shift) % HALF_DIGITS * GROUP_SIZE + item] + ranks[i]] = keys[i];
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A tile is sorted in local memory first, so that the keys of a digit are written side by side.
KERNEL move_keys(__global const KEY* from, u32 count, u32 tiles, u32 shift,
                 __global const u32* places, __global KEY* to) {
  LOCAL_ARRAY KEY staged[TILE];
  LOCAL_ARRAY u16 counts[HALF_DIGITS * GROUP_SIZE];
  LOCAL_ARRAY u32 sums[GROUP_SIZE + 16];
  LOCAL_ARRAY u32 moves[kSortDigits];
  const u32 item = get_local_id(0);
  const u64 list = (u64)(get_group_id(0) / tiles) * count;
  const u32 first = get_group_id(0) % tiles * TILE;
  const u32 size = count - first < TILE ? count - first : TILE;
  for (u32 at = item; at < TILE; at += GROUP_SIZE)
    staged[at] = at < size ? from[list + first + at] : ~(KEY)0;
  barrier(CLK_LOCAL_MEM_FENCE);
  sort_tile(staged, counts, sums, shift);
  sort_tile(staged, counts, sums, shift + kSortDigitBits / 2);
  for (u32 at = item; at < size; at += GROUP_SIZE) {
    const u32 digit = digit_at(staged[at], shift);
    if (at == 0 || digit_at(staged[at - 1], shift) != digit)
      moves[digit] = places[(u64)get_group_id(0) * kSortDigits + digit] - at;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 at = item; at < size; at += GROUP_SIZE)
    to[list + (moves[digit_at(staged[at], shift)] + at)] = staged[at];
}
