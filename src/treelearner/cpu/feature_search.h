#pragma once

#include <span>

#include "treelearner/batch.h"

namespace ramet {

// The best split of a leaf among some features. If there is a `sibling` histogram, these features'
// part of it is first subtracted from `histogram`.
FoundSplit search_features(const SplitRules& rules, const LeafSearch& leaf, SearchLists lists,
                           std::span<const FeatureTraits> features, Sums* histogram,
                           const Sums* sibling);

}  // namespace ramet
