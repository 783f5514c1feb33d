// A merge sort of rows by score that carries their running weights along, so no prefix sum is
// needed.
#include "math/ranked_terms.h"
#include "ocl/kernels/exact_sum.cl"

// Makes sorted runs of GROUP_SIZE rows, by counting for each row those that come before it.
KERNEL rank_rows(__global const u8* mail, u32 direction_at, RankedRule rule,
                 __global const double* scores, __global const double* labels,
                 __global const float* weights, u32 rows, __global RankedRow* sorted) {
  __local RankedRow run[GROUP_SIZE];
  const u32 item = get_local_id(0);
  const u32 first = get_group_id(0) * GROUP_SIZE;
  const u32 count = min((u32)GROUP_SIZE, rows - first);
  const u32 row = first + min(item, count - 1);
  const RowScores row_scores = {scores + row, rows};
  RankedRow mine = ranked_row(rule, MAIL(const double, direction_at), row_scores, labels[row],
                              weight_of(weights, row));
  run[item] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  u32 rank = 0;
  for (u32 other = 0; other < count; ++other) {
    if (run[other].key < mine.key || (run[other].key == mine.key && other < item)) {
      ++rank;
      mine.positives += run[other].positives;
      mine.negatives += run[other].negatives;
    }
  }
  if (item < count) sorted[first + rank] = mine;
}

// Merges neighbouring runs of `length` rows: each row finds its place in the other run.
KERNEL merge_runs(__global const RankedRow* from, u32 rows, u32 length, __global RankedRow* to) {
  const u32 index = get_global_id(0);
  if (index >= rows) return;
  RankedRow mine = from[index];
  const u32 own_start = index & ~(length - 1);
  const u32 other_start = min(rows, own_start ^ length);
  const bool is_second = (index & length) != 0;
  const u32 before =
      rows_below(from + other_start, min(length, rows - other_start), mine.key, is_second);
  const RankedRow passed = weights_of_first(from + other_start, before);
  mine.positives += passed.positives;
  mine.negatives += passed.negatives;
  to[(index & ~length) + before] = mine;
}

KERNEL sum_ranked_terms(__global u8* mail, u32 sum_at, u32 weights_at, RankedRule rule,
                        __global const RankedRow* sorted, u32 rows) {
  __local i32 digits[SUM_WORDS];
  begin_sum(digits);
  for (u32 index = get_global_id(0); index < rows; index += get_global_size(0)) {
    add_term(digits, ranked_term(rule, sorted, rows, index));
  }
  end_sum(digits, MAIL(i64, sum_at));
  if (get_global_id(0) == 0) *MAIL(RankedRow, weights_at) = sorted[rows - 1];
}
