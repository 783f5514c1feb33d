#pragma once

#include <array>

#include "math/split_gain.h"

namespace ramet {

// How many rows have each float exponent. Ranks can add these up.
using ExponentCounts = std::array<i64, kExponentBuckets>;

struct GradientCensus {
  // By choose_scale().
  FixedScale scale() const;
  ExponentCounts gradients{};
  ExponentCounts hessians{};
  std::array<i64, 2> peaks{};  // the bits of the largest size of each
};

// The power of two that gives the median non-zero value 20 bits, or the largest one under which no
// sum of values can overflow. A few huge values therefore cost the others no precision.
float choose_scale(const ExponentCounts& counts);

inline FixedUnit unit_of(FixedScale scale) { return {1.0 / scale.gradient, 1.0 / scale.hessian}; }
// A power of two above the size of every value.
double size_bound(const ExponentCounts& counts);

}  // namespace ramet
