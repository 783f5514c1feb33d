#include "ocl/kernels/exact_sum.cl"
#include "ocl/kernels/rule_tasks.h"

// LOSS and LINK are the kinds in all tasks' rules, as constants so that the others compile away.
KERNEL sum_losses(__global u8* mail, u32 tasks_at, u32 groups_per_task, __global const Real* scores,
                  __global const Real* labels, __global const float* weights,
                  __global const float* events, __global const u32* order, u32 rows) {
  __local i32 digits[SUM_WORDS];
  LossTask task = MAIL(const LossTask, tasks_at)[get_group_id(0) / groups_per_task];
  task.rule.kind = LOSS;
  task.rule.link.kind = LINK;
  begin_sum(digits);
  for (u32 position = item_in_task(groups_per_task); position < task.rows.end;
       position += groups_per_task * GROUP_SIZE) {
    const u32 row = row_at(order, task.rows.list, position);
    const RowScores row_scores = {scores + task.first_score + row, rows};
    const Outcome outcome = outcome_of(labels[(u64)task.rule.target * rows + row],
                                       weight_of(weights, row), weight_of(events, row));
    add_term(digits, row_loss(task.rule, row_scores, outcome));
  }
  end_sum(digits, MAIL(i64, task.sum_at));
}
