#pragma once

#include <array>

#include "math/fixed_point.h"

namespace ramet {

// How many rows have each float exponent. Ranks can add these up.
using ExponentCounts = std::array<i64, kExponentBuckets>;

struct GradientCensus {
  ExponentCounts gradients{};
  ExponentCounts hessians{};
  std::array<i64, 2> peaks{};  // the bits of the largest size of each
};

// The power of two that gives the median non-zero value 20 bits, or the largest one under which no
// sum of values can overflow. A few huge values therefore cost the others no precision.
float choose_scale(const ExponentCounts& counts);

// A power of two above the size of every value.
double size_bound(const ExponentCounts& counts);

}  // namespace ramet
