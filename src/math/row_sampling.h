// Which rows a tree sees, and the rounding of their gradients.
#ifndef RAMET_MATH_ROW_SAMPLING_H
#define RAMET_MATH_ROW_SAMPLING_H

#include "math/fixed_point.h"
#include "math/random.h"

RAMET_SHARED_BEGIN

enum { kByRow, kByQuery, kByGradient, kHavingLabel };

// GOSS ranks rows by the leading bits of a float: its exponent and four more.
enum { kMagnitudeBuckets = 4096 };

typedef struct {
  u64 key;
  u64 positive_odds;
  u64 negative_odds;
  // By gradient: rows above this bucket are kept, and those in it with these odds. The others are
  // drawn like any row, and then amplified.
  u64 edge_odds;
  u32 edge_bucket;
  float amplification;
  u32 kind;
  u32 outputs;
} SampleRule;

// A row's pairs are `stride` apart.
RAMET_FUNCTION u32 magnitude_bucket(RAMET_GLOBAL const GradientPair* pairs, u64 stride,
                                    u32 outputs) {
  float magnitude = 0;
  for (u32 k = 0; k < outputs; ++k) {
    const float product = size_of(pairs[k * stride].gradient * pairs[k * stride].hessian);
    if (product > 1e-30F) magnitude += product;
  }
  return float_bits(magnitude) >> 19;
}

// `number` is the row's among all shards, or that of its query's first row.
RAMET_FUNCTION bool sample_row(SampleRule rule, u64 number, Real label, float weight,
                               RAMET_GLOBAL GradientPair* pairs, u64 stride) {
  if (float_bits(weight) << 1 == 0) return false;  // by its bits, as devices may flush subnormals
  if (rule.kind == kHavingLabel) return !is_nan(label);
  const bool drawn =
      is_drawn(rule.key, number, is_positive(label) ? rule.positive_odds : rule.negative_odds);
  if (rule.kind != kByGradient) return drawn;
  const u32 bucket = magnitude_bucket(pairs, stride, rule.outputs);
  if (bucket > rule.edge_bucket ||
      (bucket == rule.edge_bucket && is_drawn(~rule.key, number, rule.edge_odds))) {
    return true;
  }
  for (u32 k = 0; drawn && k < rule.outputs; ++k)
    pairs[k * stride] = weighted_pair(pairs[k * stride], rule.amplification);
  return drawn;
}

// Quantised gradients: small whole numbers of steps.
typedef struct {
  u64 key;
  FixedScale scale;  // steps in a unit; not a power of two
  i32 levels;
  u32 is_stochastic;
} RoundingRule;

RAMET_FUNCTION float round_to_level(float steps, u32 noise, i32 most) {
  const i32 level = (i32)(size_of(steps) + (float)noise * 0x1p-24F);
  return (float)((level < most ? level : most) * (steps < -0x1p-100F ? -1 : 1));
}

RAMET_FUNCTION GradientPair round_pair(RoundingRule rule, u64 row, GradientPair pair) {
  const u64 noise = rule.is_stochastic != 0 ? mix(rule.key, row) : 0x8000000080000000UL;
  const GradientPair rounded = {
      round_to_level(pair.gradient * rule.scale.gradient, (u32)(noise >> 40), rule.levels / 2),
      round_to_level(pair.hessian * rule.scale.hessian, (u32)noise >> 8, rule.levels)};
  return rounded;
}

RAMET_SHARED_END

#endif
