#pragma once

#include <span>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Throws unless the dataset was binned with `linear_tree`.
void require_raw_values(const Dataset& data);

// Replaces the terms of each leaf that has enough rows with a Newton step in the numeric features
// on its path. Rows with a NaN in one of those take no part.
void fit_linear_leaves(const Dataset& data, const LeafRows& leaves,
                       std::span<const GradientPair> pairs, double lambda, Collective& collective,
                       Tree& tree);

// Like Scoreboard::add_trees, for trees that may be linear. Those are added on the host.
void add_any_trees(Scoreboard& scores, const Dataset& data, size_t outputs,
                   std::span<const TreeUpdate> updates);

}  // namespace ramet
