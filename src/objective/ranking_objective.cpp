#include "objective/ranking_objective.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "network/exact_sum.h"
#include "objective/label_checks.h"

namespace ramet {

void check_queries(const Targets& targets, size_t gains, std::string_view user) {
  // The work in a query grows with its square.
  constexpr size_t kLargestQuery = 100000;
  if (targets.query_starts.empty() && !targets.labels.empty()) {
    fail(ErrorKind::kData, "{} needs queries: give group_column, qid: or a .query file", user);
  }
  for (size_t query = 0; query < targets.queries(); ++query) {
    if (targets.query_size(query) <= kLargestQuery) continue;
    fail(ErrorKind::kData, "{}: this query has {} rows; the limit is {}",
         targets.locate_label(targets.query_starts[query]), targets.query_size(query),
         kLargestQuery);
  }
  if (gains == 0) return;
  check_labels(targets, LabelRange::kClass, gains,
               fmt::format("{}, with {} values in label_gain,", user, gains));
}

RankingObjective::RankingObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                                   const RowSet& rows, Collective& collective)
    : Objective(traits, rows, collective, 1, ""),
      ranking_rule_{settings.sigmoid, settings.random_key, settings.truncation,
                    uses_pairs() && settings.normalizes_lambdas ? 1U : 0U},
      gains_(settings.label_gains) {
  constexpr size_t kXendcgLabels = 31;  // its gains are 2 to the power of the label
  const Targets& targets = rows.targets();
  check_queries(targets, uses_pairs() ? gains_.size() : kXendcgLabels,
                "objective=" + settings.name);
  position_biases_.resize(
      collective.largest(targets.positions.empty() ? 0 : std::ranges::max(targets.positions) + 1));
  if (!uses_pairs()) return;
  inverse_ideals_.resize(targets.queries());
  parallel_ranges(targets.queries(), 64, [&](size_t begin, size_t end) {
    for (size_t query = begin; query < end; ++query) {
      const double ideal =
          ideal_gain(settings.truncation, &targets.labels[targets.query_starts[query]],
                     targets.query_size(query), gains_.data());
      inverse_ideals_[query] = ideal > 0 ? 1 / ideal : 0;
    }
  });
}

void RankingObjective::update_position_biases(std::span<const GradientPair> pairs,
                                              double learning_rate, double regularization) {
  constexpr double kDamping = 0.001;
  const std::vector<Moments> sums =
      sum_by_group(pairs, position_biases_.size(), collective(),
                   [&](size_t row) { return rows().targets().positions[row]; });
  for (size_t position = 0; position < sums.size(); ++position) {
    const double penalty = regularization * static_cast<double>(sums[position].rows);
    double& bias = position_biases_[position];
    bias -= learning_rate * (sums[position].gradient + penalty * bias) /
            (fabs(sums[position].hessian + penalty) + kDamping);
  }
}

}  // namespace ramet
