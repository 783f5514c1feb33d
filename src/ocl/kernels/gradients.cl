#include "math/gradients.h"
#include "ocl/kernels/common.cl"

// OBJECTIVE is the rule's kind, as a constant so that the other objectives compile away.
KERNEL compute_gradients(GradientRule rule, __global const double* class_weights,
                         __global const double* scores, __global const double* labels,
                         __global const float* weights, u32 rows, __global GradientPair* pairs) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  rule.kind = OBJECTIVE;
  const RowScores row_scores = {scores + row, rows};
  row_gradients(rule, class_weights, row_scores, labels[row], weight_of(weights, row), pairs + row);
}
