#pragma once

// Intervals by conformalised quantile regression:
//
// 1. Folds of the model predict the rows that they did not train on.
// 2. Two quantiles of those errors are fitted to the features, on folds too.
// 3. Both are moved outwards by the margin at which they cover the wanted share of the rows that
//    they were not fitted to.

#include "training/training_loop.h"

namespace ramet {

// Throws if the member has an `interval` that its objective or its rows do not allow.
void check_interval(const Member& member);

// The trees for Model::add_bounds, for a model that has those parameters and rounds. They are at
// most as many rounds, or one. Throws BrokenOff.
std::vector<Tree> fit_bounds(const RowSet& rows, const Config& config, size_t rounds,
                             Collective& collective, const Progress& progress);

}  // namespace ramet
