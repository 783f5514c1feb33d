// Gradients are stored as floats and summed as integers, so a sum is the same in any order.
#ifndef RAMET_MATH_FIXED_POINT_H
#define RAMET_MATH_FIXED_POINT_H

#include "math/float_math.h"

RAMET_SHARED_BEGIN

typedef struct {
  float gradient;
  float hessian;
} GradientPair;

// Powers of two that turn one tree's gradients into fixed point.
typedef struct {
  float gradient;
  float hessian;
} FixedScale;

// Fixed-point totals of a set of rows.
typedef struct {
  i64 gradient;
  i64 hessian;
  i64 count;
} Sums;

RAMET_FUNCTION Sums no_sums() {
  const Sums none = {0, 0, 0};
  return none;
}

RAMET_FUNCTION Sums add_sums(Sums a, Sums b) {
  const Sums sum = {a.gradient + b.gradient, a.hessian + b.hessian, a.count + b.count};
  return sum;
}

RAMET_FUNCTION Sums subtract_sums(Sums a, Sums b) {
  const Sums rest = {a.gradient - b.gradient, a.hessian - b.hessian, a.count - b.count};
  return rest;
}

// One row as it enters a histogram. A positive hessian never rounds to zero.
RAMET_FUNCTION Sums quantize(GradientPair pair, FixedScale scale) {
  const i64 hessian = round_to_even(pair.hessian * scale.hessian);
  const Sums row = {round_to_even(pair.gradient * scale.gradient),
                    hessian == 0 && pair.hessian > 0.0F ? 1 : hessian, 1};
  return row;
}

// The scale is chosen from a count of rows per float exponent. Bucket 0 holds the zeros.
enum { kExponentBuckets = 256 };

// In the order of the sizes.
RAMET_FUNCTION u32 size_bits(float x) { return float_bits(x) & 0x7fffffff; }
RAMET_FUNCTION u32 exponent_bucket(float x) { return size_bits(x) >> 23; }

RAMET_FUNCTION GradientPair gradient_pair(Real gradient, Real hessian) {
  const GradientPair pair = {storable(gradient), storable(hessian)};
  return pair;
}

RAMET_FUNCTION GradientPair weighted_pair(GradientPair pair, float weight) {
  const GradientPair weighted = {flushed(flushed(pair.gradient) * flushed(weight)),
                                 flushed(flushed(pair.hessian) * flushed(weight))};
  return weighted;
}

RAMET_SHARED_END

#endif
