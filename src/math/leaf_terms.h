// What a row adds to the sums from which a grown tree's leaves are fitted anew.
#ifndef RAMET_MATH_LEAF_TERMS_H
#define RAMET_MATH_LEAF_TERMS_H

#include "math/gradients.h"

RAMET_SHARED_BEGIN

// For leaves that are percentiles.
enum { kResidualBits = 32 };

typedef struct {
  u32 key;  // the float_key of the label's distance from the score
  float weight;
} Residual;

RAMET_FUNCTION Residual residual_of(GradientRule rule, Real score, Real label, float weight) {
  const Real target = regression_target(rule, label);
  const Residual residual = {
      float_key(storable(minus(target, score))),
      rule.kind != kPercentageObjective
          ? flushed(weight)
          : storable(times(real(flushed(weight)), percentage_weight(target)))};
  return residual;
}

// Weights are summed as integers. `scale` is a power of two.
RAMET_FUNCTION i64 whole_weight(Residual residual, float scale) {
  return round_to_even(residual.weight * scale);
}

// Newton steps, for a leaf that is a constant or linear in n features. A row has n + 3 *factors*:
//
//   | gradient | hessian | x[0] ... x[n - 1] | x[n] = 1 |
//
// Row i of the leaf's equations sums hessian * x[i] * x[j] for each j up to i, and then
// gradient * x[i]. A row with a factor that is not finite takes no part.
enum { kGradientFactor, kHessianFactor, kFirstFeatureFactor };

enum { kMostLeafFeatures = 255 };

RAMET_FUNCTION u32 factor_count(u32 features) { return features + 3; }
RAMET_FUNCTION u32 term_count(u32 features) { return (features + 1) * (features + 4) / 2; }

// The places of a term's three factors.
typedef struct {
  u32 weight;
  u32 first;
  u32 second;
} TermFactors;

RAMET_FUNCTION TermFactors factors_of_term(u32 features, u32 term) {
  u32 i = 0;
  for (; term >= i + 2; ++i) term -= i + 2;
  const bool is_gradient = term == i + 1;
  const TermFactors factors = {is_gradient ? kGradientFactor : kHessianFactor,
                               kFirstFeatureFactor + i,
                               kFirstFeatureFactor + (is_gradient ? features : term)};
  return factors;
}

enum { kExponentBias = 1022, kNotFinite = 2047 };

// x is below 2^(this - kExponentBias) in size.
RAMET_FUNCTION u32 exponent_of(Real x) { return (u32)(soft_abs(real_bits(x)) >> 52); }

// A sum in fixed point, in units of 2^-90 of a power of two that no term reaches. Each part takes
// 30 bits of every term, so there are no carries, and the order of the terms does not matter.
enum { kPartBits = 30, kWideBits = 3 * kPartBits };

typedef struct {
  i64 high;
  i64 middle;
  i64 low;
} WideSum;

// Of that power of two, from the largest exponent_of() each factor among the leaf's rows.
RAMET_FUNCTION i32 term_exponent(RAMET_GLOBAL const u32* largest, TermFactors factors) {
  return (i32)(largest[factors.weight] + largest[factors.first] + largest[factors.second]) -
         3 * kExponentBias;
}

RAMET_FUNCTION WideSum add_wide_term(WideSum sum, Real weight, Real first, Real second,
                                     i32 exponent) {
  const u64 bits = real_bits(times(times(weight, first), second));
  const i32 biased = (i32)(soft_abs(bits) >> 52);
  const i32 shift = exponent + kExponentBias - biased;
  if (biased == 0 || biased == kNotFinite || shift < 0 || shift >= kWideBits) return sum;
  // The term's digits, as a fraction of 128 bits.
  const u64 digits = bits << 11 | RAMET_SIGN_BIT;
  const u64 upper = shift < 64 ? digits >> shift : 0;
  const u64 lower = shift < 64 ? digits << 1 << (63 - shift) : digits >> (shift - 64);
  const i32 sign = bits >= RAMET_SIGN_BIT ? -1 : 1;
  const WideSum total = {sum.high + (i64)(sign * (i32)(upper >> 34)),
                         sum.middle + (i64)(sign * (i32)(upper >> 4 & 0x3fffffff)),
                         sum.low + (i64)(sign * (i32)((upper & 15) << 26 | lower >> 38))};
  return total;
}

RAMET_SHARED_END
#endif
