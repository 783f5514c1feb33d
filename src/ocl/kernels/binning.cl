// The passes over all rows that binning a table takes.
#include "math/cells.h"
#include "math/float_math.h"
#include "ocl/kernels/read_column.cl"

#define LOCAL_SLOTS 4096

static inline u32 slot_of(u64 value_bits) {
  const u64 bits = flush_tiny_bits(value_bits);
  if (soft_abs(bits) >= RAMET_INFINITY_BITS) return kMissingSlot;
  if (soft_abs(bits) >= soft_from_integer(kCountedSlots - kMinusOneSlot - 1)) return kOtherSlot;
  const i64 whole = soft_to_integer(bits);
  return whole < -1 || soft_from_integer(whole) != bits ? kOtherSlot
                                                        : (u32)(whole + 1) + kMinusOneSlot;
}

// Counts one feature's values in the rows that have a weight. After the slots comes the highest
// that is used.
KERNEL count_integers(COLUMN_PARAMETERS, __global const u32* weight_bits, u32 first_row, u32 rows,
                      u32 rows_per_group, __global u32* counts) {
  LOCAL_ARRAY u32 near[LOCAL_SLOTS];
  const Columns columns = COLUMNS;
  const u32 item = get_local_id(0);
  for (u32 slot = item; slot < LOCAL_SLOTS; slot += GROUP_SIZE) near[slot] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const u32 begin = get_group_id(0) * rows_per_group;
  u32 highest = 0;
  for (u32 at = begin + item; at < begin + rows_per_group && at < rows; at += GROUP_SIZE) {
    if (weight_bits && weight_bits[first_row + at] << 1 == 0) continue;
    const u32 slot = slot_of(feature_bits(columns, *features, first_row + at));
    if (slot < LOCAL_SLOTS) {
      atomic_add(near + slot, 1U);
    } else {
      atomic_add(counts + slot, 1U);
      if (slot > highest) highest = slot;
    }
  }
  if (highest != 0) atomic_max(counts + kCountedSlots, highest);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 slot = item; slot < LOCAL_SLOTS; slot += GROUP_SIZE) {
    if (near[slot] != 0) atomic_add(counts + slot, near[slot]);
  }
}

KERNEL clear_words(__global u32* words, u32 count) {
  if (get_global_id(0) < count) words[get_global_id(0)] = 0;
}

#define FEATURES_TOGETHER 16

// Lists the keys of the sampled rows, feature after feature: 32-bit float_keys if `is_narrow`, or
// else ordered_keys. A work-group takes some rows of neighbouring features.
KERNEL gather_keys(COLUMN_PARAMETERS, u32 first_feature, u32 end_feature,
                   __global const u32* sampled_rows, u32 count, u32 is_narrow, __global u32* keys) {
  const Columns columns = COLUMNS;
  const u32 parts = (end_feature - first_feature + FEATURES_TOGETHER - 1) / FEATURES_TOGETHER;
  const u32 at = get_group_id(0) / parts * GROUP_SIZE + get_local_id(0);
  if (at >= count) return;
  const u32 begin = first_feature + get_group_id(0) % parts * FEATURES_TOGETHER;
  for (u32 index = begin; index < begin + FEATURES_TOGETHER && index < end_feature; ++index) {
    const u64 bits = flush_tiny_bits(feature_bits(columns, features[index], sampled_rows[at]));
    const u64 place = (u64)index * count + at;
    if (is_narrow == 0) {
      ((__global u64*)keys)[place] = soft_key(bits);
      continue;
    }
    // Infinity and NaN keep their sign and the highest bits of their fraction.
    const u32 narrowed = soft_abs(bits) >= RAMET_INFINITY_BITS
                             ? (u32)(bits >> 63 << 31) | ((u32)(bits >> 29) & 0x7fffffffU)
                         : bits == 0 ? 0
                                     : soft_to_float(bits);
    keys[place] = float_key(float_from_bits(narrowed));
  }
}

static inline u32 count_below(__global const u64* keys, u32 count, u64 key) {
  u32 below = 0;
  for (u32 span = count; span > 1; span -= span / 2)
    below += keys[below + span / 2 - 1] < key ? span / 2 : 0;
  return below + (count > 0 && keys[below] < key ? 1 : 0);
}

// As BinMapper::bin_of().
static inline u32 bin_of_bits(BinTask task, __global const u64* all_keys, u64 bits) {
  __global const u64* keys = all_keys + task.first_key;
  const u64 code = code_of_bits(bits);
  const u32 below =
      count_below(keys, task.keys, task.is_categorical != 0 ? code << 16 : soft_key(bits));
  if (task.is_categorical == 0) return soft_is_nan(bits) ? task.nan_bin : below;
  return below < task.keys && keys[below] >> 16 == code ? (u32)keys[below] & 0xffff : 0;
}

// A work-item makes one tile of one row's record. It also lists the values outside their feature's
// range, as far as there is room; `outlier_count` counts them all.
KERNEL write_records(COLUMN_PARAMETERS, __global const TileTask* tiles, u32 first_tile,
                     u32 tile_count, __global const BinTask* tasks, __global const u64* keys,
                     __global const u32* weight_bits, u32 first_row, u32 rows,
                     __global u64* records, u32 record_tiles, __global Outlier* outliers, u32 room,
                     __global u32* outlier_count) {
  const Columns columns = COLUMNS;
  const u32 at = get_group_id(0) / tile_count * GROUP_SIZE + get_local_id(0);
  if (at >= rows) return;
  const TileTask tile = tiles[first_tile + get_group_id(0) % tile_count];
  const u32 row = first_row + at;
  const bool has_weight = !weight_bits || weight_bits[row] << 1 != 0;
  __global u64* halves = records + ((u64)at * record_tiles + tile.tile) * 2;
  u64 low = tile.keeps_tile != 0 ? halves[0] : 0;
  u64 high = tile.keeps_tile != 0 ? halves[1] : 0;
  for (u32 index = tile.first_task; index < tile.end_task; ++index) {
    const BinTask task = tasks[index];
    const u64 bits = flush_tiny_bits(feature_bits(columns, features[index], row));
    const u64 placed = (u64)bin_of_bits(task, keys, bits) << task.bit_in_tile % 64;
    low |= task.bit_in_tile < 64 ? placed : 0;
    high |= task.bit_in_tile < 64 ? 0 : placed;
    const u64 key = soft_key(bits);
    if ((key >= task.lowest && key <= task.highest) || soft_is_nan(bits) || !has_weight) continue;
    const u32 place = atomic_add(outlier_count, 1U);
    const Outlier outlier = {key, task.feature, row};
    if (place < room) outliers[place] = outlier;
  }
  halves[0] = low;
  halves[1] = high;
}
