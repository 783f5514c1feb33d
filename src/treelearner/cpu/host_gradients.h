#pragma once

#include <span>

#include "objective/objective.h"
#include "treelearner/fixed_scale.h"

namespace ramet {

// `scores` and `pairs` hold all rows of the first output, then of the second, and so on.
void compute_host_gradients(const Objective& objective, const Dataset& data,
                            std::span<const double> scores, std::span<GradientPair> pairs);

GradientCensus take_host_census(std::span<const GradientPair> pairs);
Sums sum_host_gradients(std::span<const GradientPair> pairs, FixedScale scale);

}  // namespace ramet
