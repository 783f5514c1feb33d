#pragma once

#include <span>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Throws unless the dataset was binned with `linear_tree`.
void require_raw_values(const Dataset& data);

// For each leaf, the numeric features on its path.
std::vector<std::vector<i32>> numeric_path_features(const Dataset& data, const Tree& tree);

// Replaces the terms of each leaf that has enough rows with a Newton step in its `features`. Rows
// with a NaN in one of those take no part.
void fit_linear_leaves(std::span<const std::vector<i32>> features,
                       FunctionRef<const double*(size_t feature)> values_of, const LeafRows& leaves,
                       std::span<const GradientPair> pairs, double lambda, Collective& collective,
                       Tree& tree);

// Like Scoreboard::add_trees, for trees that may be linear. Those are added on the host.
void add_any_trees(Scoreboard& scores, const Dataset& data, size_t outputs,
                   std::span<const TreeUpdate> updates);

}  // namespace ramet
