#pragma once

#include <span>

#include "math/split_filter.h"
#include "treelearner/batch.h"

namespace ramet {

// The best split of a leaf among some features. If there is a `sibling` histogram, these features'
// part of it is first subtracted from `histogram`.
FoundSplit search_features(const SplitRules& rules, const LeafSearch& leaf, SearchLists lists,
                           std::span<const FeatureTraits> features, Sums* histogram,
                           const Sums* sibling);

// The same for FeatureScreening, which instead wants a bound for each feature, by its number.
// `leaf` has this rank's total.
void bound_features(SplitFilter filter, const LeafSearch& leaf, SearchLists lists,
                    std::span<const FeatureTraits> features, Sums* histogram, const Sums* sibling,
                    float* bounds);

}  // namespace ramet
