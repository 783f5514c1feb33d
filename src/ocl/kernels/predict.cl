// A work-group takes a block of cells, and each of its work-items walks one row through the trees.
// A launch has few enough trees for their nodes to stay in the first-level cache.
//
//   LOCAL_BYTES   room for the block in local memory, or 0 to read it where it is
//   HAS_SETS      whether any test is of categories
//   IS_LINEAR     whether any leaf has terms
//   HAS_PAIRS     whether SHAP values are of pairs of features too
#if LOCAL_BYTES > 0
#define RAMET_CELLS __local
#endif
#include "math/forest_walk.h"
#include "math/link.h"
#include "math/shap.h"
#include "ocl/kernels/read_column.cl"

// Each 32 work-items take lanes that lie 4 bytes apart, and so in different banks of local memory
// whichever cells they read.
static inline u32 own_lane() {
  const u32 item = get_local_id(0);
  return item % 32 * 4 + item / 32 % 4 + item / 128 * 128;
}

#if LOCAL_BYTES > 0
#define FETCH_BLOCK(block, from, bytes)                           \
  LOCAL_ARRAY u64 words[LOCAL_BYTES / 8];                         \
  for (u32 i = get_local_id(0); i < (bytes) / 8; i += GROUP_SIZE) \
    words[i] = ((__global const u64*)(from))[i];                  \
  barrier(CLK_LOCAL_MEM_FENCE);                                   \
  __local const u8* block = (__local const u8*)words
#else
#define FETCH_BLOCK(block, from, bytes) __global const u8* block = (from)
#endif

// With `leaf_numbers`, it gives those. Otherwise it adds to the scores.
KERNEL walk_trees(__global const u8* blocks, __global const u64* nodes, __global const u32* roots,
                  __global const u32* sets, __global const u32* first_terms,
                  __global const LinearTerm* terms, __global const u32* leaf_numbers, WalkTask task,
                  u32 rows, __global Real* results, u64 first) {
  FETCH_BLOCK(block, blocks + (u64)get_group_id(0) * task.block_bytes, task.block_bytes);
  const u32 lane = own_lane();
  const u32 row = get_group_id(0) * kLanes + lane;
  if (row >= rows) return;
  __global Real* own = results + first + (u64)row * task.width;
  if (task.checks_margin != 0 && is_decided(own, task.outputs, 1, task.stop_margin)) return;
  for (u32 output = 0; output < task.outputs; ++output) {
    Real score = leaf_numbers ? real_zero() : own[output];
    for (u32 round = task.first_round; round < task.end_round; ++round) {
      const u32 tree = round * task.outputs + output;
      u32 position = roots[tree];
      while (!is_at_leaf(position))
        position = step_down(nodes, HAS_SETS, sets, position, block, lane);
      if (leaf_numbers) {
        own[tree] = real_from_bits(soft_round(0, leaf_numbers[index_at(position)], 0));
      } else {
        score = plus(score, value_at(nodes, IS_LINEAR ? first_terms : 0, terms, index_at(position),
                                     block, lane));
      }
    }
    if (!leaf_numbers) own[output] = with_plain_nan(score);
  }
}

static inline void link_results(Link link, __global Real* own) {
  link_row(link, own);
  for (u32 output = 0; output < link.outputs; ++output) own[output] = with_plain_nan(own[output]);
}

KERNEL link_scores(Link link, u32 rows, __global Real* results, u64 first) {
  const u32 row = get_global_id(0);
  if (row < rows) link_results(link, results + first + (u64)row * link.outputs);
}

// Few rows would leave most of a device idle. So here a work-group walks a block through only
// `step` trees, into values[block][tree][lane], and add_leaf_values adds those in order.
KERNEL find_leaf_values(__global const u8* blocks, u32 block_bytes, __global const u64* nodes,
                        __global const u32* roots, __global const u32* sets,
                        __global const u32* first_terms, __global const LinearTerm* terms,
                        u32 trees, u32 step, u32 rows, __global Real* values) {
  const u32 parts = (trees + step - 1) / step;
  const u32 block_index = get_group_id(0) / parts;
  FETCH_BLOCK(block, blocks + (u64)block_index * block_bytes, block_bytes);
  const u32 lane = get_local_id(0);
  if (block_index * kLanes + lane >= rows) return;
  const u32 begin = get_group_id(0) % parts * step;
  for (u32 tree = begin; tree < begin + step && tree < trees; ++tree) {
    u32 position = roots[tree];
    while (!is_at_leaf(position))
      position = step_down(nodes, HAS_SETS, sets, position, block, lane);
    values[((u64)block_index * trees + tree) * kLanes + lane] =
        value_at(nodes, IS_LINEAR ? first_terms : 0, terms, index_at(position), block, lane);
  }
}

KERNEL add_leaf_values(__global const Real* values, u32 trees, MARGIN_PARAMETERS, Link link,
                       u32 rows, __global Real* results, u64 first) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  values += (u64)get_group_id(0) * trees * kLanes + get_local_id(0);
  __global Real* own = results + first + (u64)row * link.outputs;
  for (u32 output = 0; output < link.outputs; ++output) {
    Real score = margin_at(margins, margin_shape, output_stride, row, output);
#pragma unroll 16
    for (u32 tree = output; tree < trees; tree += link.outputs)
      score = plus(score, values[(u64)tree * kLanes]);
    own[output] = score;
  }
  link_results(link, own);
}

// A work-group for each block and segment. It adds up to `count` paths of the segment, from its
// `done`th on, to shares[work-group][share][work-item].
KERNEL add_paths(__global const u8* blocks, u32 block_bytes, __global const ShapPath* paths,
                 __global const ShapFactor* factors, __global const ShapStep* steps,
                 __global const ShapPoint* points, __global const Real* gains,
                 __global const u32* sets, __global const u32* segment_starts, u32 segments,
                 u32 done, u32 count, u32 columns, u32 rows, __global Real* shares) {
  const u32 block_index = get_group_id(0) / segments;
  const u32 segment = get_group_id(0) % segments;
  FETCH_BLOCK(block, blocks + (u64)block_index * block_bytes, block_bytes);
  if (block_index * kLanes + own_lane() >= rows) return;
  const u32 share_count = count_shares(columns, HAS_PAIRS);
  __global Real* own = shares + (u64)get_group_id(0) * share_count * kLanes + get_local_id(0);
  for (u32 share = 0; done == 0 && share < share_count; ++share)
    own[(u64)share * kLanes] = real_zero();
  const ShapTables tables = {factors, steps, points, gains, sets};
  const u32 begin = segment_starts[segment] + done;
  const u32 end = min(begin + count, segment_starts[segment + 1]);
  for (u32 path = begin; path < end; ++path)
    add_path(tables, HAS_SETS, HAS_PAIRS ? columns : 0, paths[path], block, own_lane(), own,
             kLanes);
}

static inline Real total_of_segments(__global const Real* first, u64 stride, u32 segments) {
  Real total = real_zero();
  for (u32 segment = 0; segment < segments; ++segment) total = plus(total, first[segment * stride]);
  return total;
}

// Adds each output's segments in order. The results already have the margins in their last places.
KERNEL sum_segments(__global const Real* shares, __global const u32* used_features, u32 columns,
                    __global const Real* expected, u32 outputs, u32 segments_per_output,
                    u32 features, u32 rows, __global Real* results, u64 first) {
  const u32 row = get_group_id(0) * kLanes + own_lane();
  if (row >= rows) return;
  const u32 side = HAS_PAIRS ? features + 1 : 0;
  const u32 last = features * side + features;
  const u64 stride = (u64)count_shares(columns, HAS_PAIRS) * kLanes;
  __global Real* own = results + first + (u64)row * outputs * (last + 1);
  for (u32 output = 0; output < outputs; ++output, own += last + 1) {
    __global const Real* sums =
        shares + ((u64)get_group_id(0) * outputs + output) * segments_per_output * stride +
        get_local_id(0);
    for (u32 place = 0; place < last; ++place) own[place] = real_zero();
    for (u32 column = 0; column < columns; ++column) {
      place_share(own, side, used_features[column], used_features[column],
                  total_of_segments(sums + (u64)column * kLanes, stride, segments_per_output));
    }
    for (u32 higher = 1; HAS_PAIRS && higher < columns; ++higher) {
      for (u32 lower = 0; lower < higher; ++lower) {
        const u64 share = share_of_pair(columns, lower, higher);
        place_share(own, side, used_features[lower], used_features[higher],
                    total_of_segments(sums + share * kLanes, stride, segments_per_output));
      }
    }
    own[last] = with_plain_nan(plus(own[last], expected[output]));
  }
}
