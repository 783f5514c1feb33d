#include "treelearner/fixed_scale.h"

#include <algorithm>
#include <numeric>

namespace ramet {

// The values in bucket b are below 2^(b - kBias).
constexpr int kBias = 126;

double size_bound(const ExponentCounts& counts) {
  int top = kExponentBuckets - 1;
  while (top > 0 && counts[top] == 0) --top;
  return power_of_two(top - kBias);
}

FixedScale GradientCensus::scale() const {
  return {choose_scale(gradients), choose_scale(hessians)};
}

float choose_scale(const ExponentCounts& counts) {
  constexpr int kTypicalBits = 20;
  // Leaves room for each row's rounding, and for the difference of two sums.
  constexpr int kTotalBits = 61;

  const i64 rows = std::accumulate(counts.begin() + 1, counts.end(), i64{0});
  if (rows == 0) return 1;
  int median = 0;
  int top = 0;
  u64 bound = 0;  // on the sum so far, in units of the current bucket's limit
  u64 bound_at_top = 0;
  i64 seen = 0;
  for (int bucket = 1; bucket < kExponentBuckets; ++bucket) {
    if (2 * seen < rows) median = bucket;
    seen += counts[bucket];
    bound = (bound + 1) / 2 + counts[bucket];
    if (counts[bucket] == 0) continue;
    top = bucket;
    bound_at_top = bound;
  }
  const int precise = kTypicalBits - (median - kBias);
  const int safe = kTotalBits - (top - kBias) - static_cast<int>(std::bit_width(bound_at_top));
  return std::ldexp(1.0F, std::clamp(std::min(precise, safe), -kBias, kBias));
}

}  // namespace ramet
