#include "math/leaf_terms.h"
#include "ocl/kernels/common.cl"
#include "ocl/kernels/rule_tasks.h"

// A task for each member, whose pairs lie in that order. OBJECTIVE is the kind of all their rules,
// as a constant so that the other objectives compile away. `residuals` is null unless the leaves
// are percentiles.
KERNEL compute_gradients(__global const u8* mail, u32 tasks_at, u32 groups_per_task,
                         __global const Real* scores, __global const Real* labels,
                         __global const float* weights, u32 rows, __global GradientPair* pairs,
                         __global Residual* residuals) {
  const u32 row = item_in_task(groups_per_task);
  if (row >= rows) return;
  const u32 member = get_group_id(0) / groups_per_task;
  GradientTask task = MAIL(const GradientTask, tasks_at)[member];
  task.rule.kind = OBJECTIVE;
  const RowScores row_scores = {scores + (u64)task.first_score_output * rows + row, rows};
  const Real label = labels[row];
  const float weight = weight_of(weights, row);
  row_gradients(task.rule, MAIL(const Real, task.class_weights_at), row_scores, label, weight,
                pairs + (u64)member * task.rule.link.outputs * rows + row);
  if (residuals != 0)
    residuals[(u64)member * rows + row] = residual_of(task.rule, *row_scores.first, label, weight);
}
