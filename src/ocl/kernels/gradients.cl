#include "math/leaf_terms.h"
#include "ocl/kernels/common.cl"
#include "ocl/kernels/rule_tasks.h"

// A task for each part of each member's objective. OBJECTIVE is the kind of all their rules, as a
// constant so that the other objectives compile away. `residuals` is null unless the leaves are
// percentiles.
KERNEL compute_gradients(__global const u8* mail, u32 tasks_at, u32 groups_per_task,
                         __global const Real* scores, __global const Real* labels,
                         __global const float* weights, __global const float* events, u32 rows,
                         __global GradientPair* pairs, __global Residual* residuals) {
  const u32 row = item_in_task(groups_per_task);
  if (row >= rows) return;
  GradientTask task = MAIL(const GradientTask, tasks_at)[get_group_id(0) / groups_per_task];
  task.rule.kind = OBJECTIVE;
  const RowScores row_scores = {scores + (u64)task.first_score_output * rows + row, rows};
  const Outcome outcome = outcome_of(labels[(u64)task.target * rows + row], weight_of(weights, row),
                                     weight_of(events, row));
  const u64 place = (u64)task.first_pair_output * rows + row;
  row_gradients(task.rule, MAIL(const Real, task.class_weights_at), row_scores, outcome,
                pairs + place);
  if (residuals != 0)
    residuals[place] = residual_of(task.rule, *row_scores.first, outcome.label, outcome.weight);
}
