#include "math/losses.h"
#include "ocl/kernels/exact_sum.cl"

KERNEL sum_losses(__global u8* mail, u32 sum_at, LossRule rule, __global const double* scores,
                  __global const double* labels, __global const float* weights, u32 rows) {
  __local i32 digits[SUM_WORDS];
  begin_sum(digits);
  for (u32 row = get_global_id(0); row < rows; row += get_global_size(0)) {
    const RowScores row_scores = {scores + row, rows};
    add_term(digits, row_loss(rule, row_scores, labels[row], weight_of(weights, row)));
  }
  end_sum(digits, MAIL(i64, sum_at));
}
