// The value of a leaf and the gain of a split.
#ifndef RAMET_MATH_SPLIT_GAIN_H
#define RAMET_MATH_SPLIT_GAIN_H

#include "math/fixed_point.h"

RAMET_SHARED_BEGIN

// Keeps a denominator above zero. LightGBM's value.
#define RAMET_EPSILON real(1e-15F)

// The same for all leaves.
typedef struct {
  Real lambda_l1;
  Real lambda_l2;
  Real max_delta_step;
  Real path_smooth;
  i64 min_rows;
  Real cat_l2;
  Real cat_smooth;
  i64 min_sorted_rows;  // of a category
  i64 min_group_rows;
  u32 most_listed;       // categories in a split
  u32 adjusts_outputs;   // whether a leaf's value may differ from the one that is best for it
  u32 draws_thresholds;  // extra trees
  u32 weighs_features;   // whether gains are scaled or charged by feature
} SplitRules;

typedef struct {
  Real lowest;
  Real highest;
} OutputBounds;

// The sums of some rows as real numbers.
typedef struct {
  Real gradient;
  Real hessian;
  i64 rows;
} Moments;

// What one fixed-point step is worth.
typedef struct {
  Real gradient;
  Real hessian;
} FixedUnit;

RAMET_FUNCTION Moments scaled_moments(Real gradient, Real hessian, i64 rows, FixedUnit unit) {
  const Moments moments = {times(gradient, unit.gradient),
                           plus(times(hessian, unit.hessian), RAMET_EPSILON), rows};
  return moments;
}

RAMET_FUNCTION Moments moments_of(Sums sums, FixedUnit unit) {
  return scaled_moments(real_of_integer(sums.gradient), real_of_integer(sums.hessian), sums.count,
                        unit);
}

RAMET_FUNCTION Real size_after_l1(Real gradient, Real l1) {
  return larger(minus(absolute(gradient), l1), real_zero());
}

RAMET_FUNCTION Real gradient_after_l1(Real gradient, Real l1) {
  const Real size = size_after_l1(gradient, l1);
  return is_negative(gradient) ? negated(size) : size;
}

// Before smoothing and bounds.
RAMET_FUNCTION Real newton_output(Moments leaf, const SplitRules* rules, Real l2) {
  const Real output =
      over(negated(gradient_after_l1(leaf.gradient, rules->lambda_l1)), plus(leaf.hessian, l2));
  const Real limit = rules->max_delta_step;
  return is_positive(limit) ? clamped(output, negated(limit), limit) : output;
}

RAMET_FUNCTION Real leaf_output(Moments leaf, const SplitRules* rules, Real l2, Real parent_output,
                                OutputBounds bounds) {
  Real output = newton_output(leaf, rules, l2);
  if (is_positive(rules->path_smooth)) {
    const Real weight = over(real_of_integer(leaf.rows), rules->path_smooth);
    output = over(plus(times(output, weight), parent_output), plus(weight, real(1)));
  }
  return clamped(output, bounds.lowest, bounds.highest);
}

// Twice the loss that a leaf removes with the value that is best for it.
RAMET_FUNCTION Real best_gain(Moments leaf, Real l1, Real l2) {
  return over(squared(size_after_l1(leaf.gradient, l1)), plus(leaf.hessian, l2));
}

// The same with any value.
RAMET_FUNCTION Real gain_at(Moments leaf, Real l1, Real l2, Real output) {
  return negated(plus(times(times(real(2), gradient_after_l1(leaf.gradient, l1)), output),
                      times(times(plus(leaf.hessian, l2), output), output)));
}

// What the children of a leaf with that value must gain together, for a split to be of any use.
RAMET_FUNCTION Real unsplit_gain(Moments leaf, const SplitRules* rules, Real output) {
  return rules->adjusts_outputs != 0 ? gain_at(leaf, rules->lambda_l1, rules->lambda_l2, output)
                                     : best_gain(leaf, rules->lambda_l1, rules->lambda_l2);
}

RAMET_SHARED_END

#endif
