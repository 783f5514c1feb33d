// The value of a leaf and the gain of a split.
#ifndef RAMET_MATH_SPLIT_GAIN_H
#define RAMET_MATH_SPLIT_GAIN_H

#include "math/fixed_point.h"

RAMET_SHARED_BEGIN

// Keeps a denominator above zero. LightGBM's value.
#define RAMET_EPSILON ((double)1e-15F)

// The same for all leaves.
typedef struct {
  double lambda_l1;
  double lambda_l2;
  double max_delta_step;
  double path_smooth;
  double min_hessian;
  i64 min_rows;
  double cat_l2;
  double cat_smooth;
  i64 min_group_rows;
  u32 most_listed;       // categories in a split
  u32 adjusts_outputs;   // whether a leaf's value may differ from the one that is best for it
  u32 draws_thresholds;  // extra trees
  u32 weighs_features;   // whether gains are scaled or charged by feature
} SplitRules;

typedef struct {
  double lowest;
  double highest;
} OutputBounds;

// The sums of some rows as real numbers.
typedef struct {
  double gradient;
  double hessian;
  i64 rows;
} Moments;

// What one fixed-point step is worth.
typedef struct {
  double gradient;
  double hessian;
} FixedUnit;

RAMET_FUNCTION Moments scaled_moments(double gradient, double hessian, i64 rows, FixedUnit unit) {
  const Moments moments = {gradient * unit.gradient, hessian * unit.hessian + RAMET_EPSILON, rows};
  return moments;
}

RAMET_FUNCTION Moments moments_of(Sums sums, FixedUnit unit) {
  return scaled_moments((double)sums.gradient, (double)sums.hessian, sums.count, unit);
}

RAMET_FUNCTION double size_after_l1(double gradient, double l1) {
  return larger(fabs(gradient) - l1, 0.0);
}

RAMET_FUNCTION double gradient_after_l1(double gradient, double l1) {
  return gradient < 0 ? -size_after_l1(gradient, l1) : size_after_l1(gradient, l1);
}

// Before smoothing and bounds.
RAMET_FUNCTION double newton_output(Moments leaf, const SplitRules* rules, double l2) {
  const double output = -gradient_after_l1(leaf.gradient, rules->lambda_l1) / (leaf.hessian + l2);
  const double limit = rules->max_delta_step;
  return limit > 0 ? clamped(output, -limit, limit) : output;
}

RAMET_FUNCTION double leaf_output(Moments leaf, const SplitRules* rules, double l2,
                                  double parent_output, OutputBounds bounds) {
  double output = newton_output(leaf, rules, l2);
  if (rules->path_smooth > 0) {
    const double weight = (double)leaf.rows / rules->path_smooth;
    output = (output * weight + parent_output) / (weight + 1);
  }
  return clamped(output, bounds.lowest, bounds.highest);
}

// Twice the loss that a leaf removes with the value that is best for it.
RAMET_FUNCTION double best_gain(Moments leaf, double l1, double l2) {
  const double gradient = size_after_l1(leaf.gradient, l1);
  return gradient * gradient / (leaf.hessian + l2);
}

// The same with any value.
RAMET_FUNCTION double gain_at(Moments leaf, double l1, double l2, double output) {
  return -(2 * gradient_after_l1(leaf.gradient, l1) * output +
           (leaf.hessian + l2) * output * output);
}

// Whether the best gains of two leaves together surely stay under `bar`. It needs no division, and
// its margin is far above any rounding, so it only discards splits that would lose.
RAMET_FUNCTION bool falls_short(Moments left, Moments right, double l1, double l2, double bar) {
  const double left_gradient = size_after_l1(left.gradient, l1);
  const double right_gradient = size_after_l1(right.gradient, l1);
  const double left_hessian = left.hessian + l2;
  const double right_hessian = right.hessian + l2;
  return left_gradient * left_gradient * right_hessian +
             right_gradient * right_gradient * left_hessian <
         bar * (1 - 0x1p-40) * left_hessian * right_hessian;
}

RAMET_SHARED_END

#endif
