#pragma once

#include <vector>

#include "network/collective.h"

namespace ramet {

struct WeightedValue {
  double value;
  double weight;
};
using WeightedValues = std::vector<WeightedValue>;

// For each group of values, over all ranks. Interpolates at alpha * (n - 1), or if the values are
// weighted gives the first whose running weight passes alpha of the total. Their order does not
// matter. Unweighted values must have the weight 1.
std::vector<double> percentiles(std::vector<WeightedValues> groups, double alpha, bool is_weighted,
                                Collective& collective);

}  // namespace ramet
