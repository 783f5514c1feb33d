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

// It serves sorted categories too, whose larger l2 can only lower a gain. If the rows are cut into
// `parts`, each takes its share of the penalties, so that their bounds add up to one of the whole.
RAMET_FUNCTION SplitFilter make_filter(const SplitRules* rules, FixedUnit unit, u32 parts) {
  const Real share = over(real(1), real_of_integer(parts));
  const Real l1 = times(over(rules->lambda_l1, unit.gradient), share);
  const Real l2 = times(over(plus(rules->lambda_l2, RAMET_EPSILON), unit.hessian), share);
  const SplitFilter filter = {over(unit.hessian, squared(unit.gradient)), rounded_down(l1),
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

RAMET_FUNCTION float part_bound(SplitFilter filter, Sums total, Sums left) {
  const Sums right = subtract_sums(total, left);
  const float of_left = side_bound(filter, left);
  const float of_right = side_bound(filter, right);
  return (left.count > 0 ? of_left : 0.0F) + (right.count > 0 ? of_right : 0.0F);
}

// For one rank's part of a leaf, which has that `total`: a bound on what it adds to the gain of the
// cuts at a bin. Whether they are feasible depends on the other ranks, so all of them count.
RAMET_FUNCTION float bin_bound(SplitFilter filter, Sums total, const FeatureTraits* feature,
                               BinInScan at) {
  if (feature->style == kSortedCategories) return RAMET_LARGEST_FLOAT;
  if (feature->style == kOneCategory) return part_bound(filter, total, at.sums);
  const float before = part_bound(filter, total, add_sums(at.below, at.missing));
  if (at.missing.count == 0) return before;
  const float after = part_bound(filter, total, sums_through(feature, at));
  return before > after ? before : after;
}

RAMET_SHARED_END
#endif
