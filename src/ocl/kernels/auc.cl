// AUC and average precision. A merge sort orders each task's rows by score, and carries the running
// weights of the positive and negative rows along, so no prefix sum is needed.
#include "ocl/kernels/exact_sum.cl"
#include "ocl/kernels/rule_tasks.h"

#define TASK_PARAMETERS __global u8 *mail, u32 tasks_at, u32 groups_per_task
#define OWN_TASK MAIL(const AucTask, tasks_at)[get_group_id(0) / groups_per_task]

// Makes sorted runs of GROUP_SIZE rows, by counting for each row those that come before it. The
// last run is filled with weightless rows that come after all others, so that another block's can
// follow.
KERNEL rank_rows(TASK_PARAMETERS, __global const Real* scores, __global const Real* labels,
                 __global const float* weights, __global const u32* order, u32 rows,
                 __global RankedRow* sorted) {
  __local RankedRow run[GROUP_SIZE];
  const AucTask task = OWN_TASK;
  const u32 item = get_local_id(0);
  const u32 first = item_in_task(groups_per_task) - item;
  const u32 count = min((u32)GROUP_SIZE, sub_sat(task.rows.end, first));
  const u32 row = item < count ? row_at(order, task.rows.list, first + item) : 0;
  const RowScores row_scores = {scores + task.first_score + row, rows};
  RankedRow mine =
      ranked_row(task.rule, MAIL(const Real, task.direction_at), row_scores,
                 labels[(u64)task.rule.target * rows + row], real(weight_of(weights, row)));
  if (item >= count) mine = (RankedRow){0xffffffffffffffffUL, 0, 0};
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
  if (count > 0) sorted[task.first_sorted + first + (item < count ? rank : item)] = mine;
}

// Merges neighbouring runs of `length` rows: each row finds its place in the other run.
KERNEL merge_runs(TASK_PARAMETERS, __global const RankedRow* from, u32 length,
                  __global RankedRow* to) {
  const AucTask task = OWN_TASK;
  const u32 rows = task.rows.end;
  const u32 index = item_in_task(groups_per_task);
  if (index >= rows) return;
  from += task.first_sorted;
  RankedRow mine = from[index];
  const u32 own_start = index & ~(length - 1);
  const u32 other_start = min(rows, own_start ^ length);
  const bool is_second = (index & length) != 0;
  const u32 before =
      rows_below(from + other_start, min(length, rows - other_start), mine.key, is_second);
  const RankedRow passed = weights_of_first(from + other_start, before);
  mine.positives += passed.positives;
  mine.negatives += passed.negatives;
  to[task.first_sorted + (index & ~length) + before] = mine;
}

KERNEL sum_ranked_terms(TASK_PARAMETERS, __global const RankedRow* sorted) {
  __local i32 digits[SUM_WORDS];
  const AucTask task = OWN_TASK;
  const u32 rows = task.rows.end;
  sorted += task.first_sorted;
  begin_sum(digits);
  for (u32 index = item_in_task(groups_per_task); index < rows;
       index += groups_per_task * GROUP_SIZE)
    add_term(digits, ranked_term(task.rule, sorted, rows, index));
  end_sum(digits, MAIL(i64, task.sum_at));
  if (item_in_task(groups_per_task) == 0) *MAIL(RankedRow, task.weights_at) = sorted[rows - 1];
}
