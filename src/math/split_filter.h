// A bound in floats on the gain of a cut. A device computes exact gains, which take doubles, only
// for the few cuts whose bound reaches the best gain so far.
//
// The bound is never too low, so it cannot change which split wins, and it need not round alike on
// all devices. It is reckoned in fixed-point steps, where every sum is below 2^63 whatever the size
// of the gradients, so that squares fit in a float.
#ifndef RAMET_MATH_SPLIT_FILTER_H
#define RAMET_MATH_SPLIT_FILTER_H

#include "math/split_scan.h"

RAMET_SHARED_BEGIN

// More than twice what the roundings of a bound add up to, a device's inexact division included.
#define RAMET_FILTER_MARGIN 0x1p-19F

typedef struct {
  Real steps_per_gain;
  float l1;  // these are rounded down
  float l2;
} SplitFilter;

RAMET_FUNCTION float rounded_down(Real x) {
  return storable(larger(x, real_zero())) * (1 - RAMET_FILTER_MARGIN);
}

// It serves sorted categories too, whose larger l2 can only lower a gain.
RAMET_FUNCTION SplitFilter make_filter(const SplitRules* rules, FixedUnit unit) {
  const Real l2 = over(plus(rules->lambda_l2, RAMET_EPSILON), unit.hessian);
  const SplitFilter filter = {over(unit.hessian, squared(unit.gradient)),
                              rounded_down(over(rules->lambda_l1, unit.gradient)),
                              rounded_down(smaller(l2, power_of_two(62)))};
  return filter;
}

// What a bound must reach, if its cut is to have this children's gain.
RAMET_FUNCTION float filter_bar(SplitFilter filter, Real children_gain) {
  return rounded_down(times(children_gain, filter.steps_per_gain));
}

RAMET_FUNCTION float side_bound(SplitFilter filter, Sums side) {
  const float size = float_of_size(side.gradient) * (1 + RAMET_FILTER_MARGIN) - filter.l1;
  const float hessian = float_of_size(side.hessian) + filter.l2;
  // Only a custom objective has negative hessians. Their sum with l2 may be anything.
  if (side.hessian < 0 || hessian == 0) return RAMET_LARGEST_FLOAT;
  return size > 0 ? size * size / hessian : 0.0F;
}

// Negative if the cut is not feasible.
RAMET_FUNCTION float cut_bound(const SplitRules* rules, const LeafSearch* leaf, SplitFilter filter,
                               Cut cut) {
  if (!is_feasible(rules, leaf, cut)) return -1;
  return side_bound(filter, cut.left) + side_bound(filter, subtract_sums(leaf->total, cut.left));
}

RAMET_SHARED_END
#endif
