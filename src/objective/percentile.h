#pragma once

#include <vector>

namespace ramet {

struct WeightedValue {
  double value;
  double weight;
};

// Interpolates at alpha * (n - 1), or if the values are weighted gives the first whose running
// weight passes alpha of the total. The order of `values` does not matter.
double percentile(std::vector<WeightedValue> values, double alpha, bool is_weighted);

}  // namespace ramet
