#pragma once

#include "dataset/dataset.h"
#include "math/split_gain.h"
#include "model/tree.h"
#include "treelearner/leaf_sums.h"

namespace ramet {

// For each leaf, a Newton step from the unrounded gradients of its rows on all ranks.
std::vector<double> newton_steps(LeafSums& sums, size_t leaves, const SplitRules& rules,
                                 Collective& collective);

// For each leaf, the numeric features on its path: at most the first 255.
std::vector<std::vector<i32>> numeric_path_features(const Dataset& data, const Tree& tree);

// Replaces the terms of each leaf that has enough rows with a Newton step in its `features`. Rows
// with a NaN in one of those take no part.
void fit_linear_leaves(LeafSums& sums, std::span<const std::vector<i32>> features, double lambda,
                       Collective& collective, Tree& tree);

}  // namespace ramet
