#pragma once

#include <span>

#include "dataset/dataset.h"
#include "network/collective.h"

namespace ramet {

struct WeightedValue {
  double value;
  double weight;
};

// Whether the categories of a feature differ in how the rows respond to another feature, which
// their means alone would hide. It is an analysis of variance, of categories against a few groups
// of each other feature's bins. `responses` has one for each row.
bool has_interactions(const Dataset& data, size_t feature, std::span<const WeightedValue> responses,
                      u64 key, Collective& collective);

}  // namespace ramet
