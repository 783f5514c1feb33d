#pragma once

#include <span>

#include "objective/ranking_objective.h"
#include "treelearner/cpu/row_order.h"
#include "treelearner/fixed_scale.h"

namespace ramet {

// `scores` and `pairs` hold all rows of the first output, then of the second, and so on.
void compute_host_gradients(const Objective& objective, const Dataset& data, size_t round,
                            std::span<const double> scores, std::span<GradientPair> pairs);
// Does nothing unless the objective's leaves are percentiles.
void compute_host_residuals(const Objective& objective, const Dataset& data,
                            std::span<const double> scores, std::vector<Residual>& residuals);
void compute_host_ranking(const RankingObjective& ranking, const Dataset& data, size_t round,
                          std::span<const double> scores, std::span<GradientPair> pairs);

GradientCensus take_host_census(const GradientPair* pairs, RowSpan rows);
Sums sum_host_gradients(const GradientPair* pairs, RowSpan rows, FixedScale scale);

}  // namespace ramet
