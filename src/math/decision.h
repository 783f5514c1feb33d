// Which way a node of a model sends a value.
#ifndef RAMET_MATH_DECISION_H
#define RAMET_MATH_DECISION_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

// The bits of LightGBM's decision_type.
enum {
  kCategoricalDecision = 1,
  kDefaultLeftDecision = 2,
  kZeroMissingDecision = 4,
  kNanMissingDecision = 8
};

RAMET_FUNCTION bool number_goes_left(u32 decision, double threshold, double value) {
  const bool by_default = (decision & kDefaultLeftDecision) != 0;
  if ((decision & kNanMissingDecision) != 0 && value != value) return by_default;
  if (fabs(value) > RAMET_ZERO) return value <= threshold;
  return (decision & kZeroMissingDecision) != 0 ? by_default : 0 <= threshold;
}

RAMET_FUNCTION bool category_goes_left(const u32* bitset, u64 words, double value) {
  return value > -1 && value < 2147483648.0 && has_bit(bitset, words, (u32)value);
}

RAMET_SHARED_END

#endif
