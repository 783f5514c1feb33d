#include "objective/ranking_objective.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/parallel.h"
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
         targets.locate_label(targets.query_starts[query], 0), targets.query_size(query),
         kLargestQuery);
  }
  if (gains == 0) return;
  check_labels(targets, LabelRange::kClass, gains,
               fmt::format("{}, with {} values in label_gain,", user, gains));
}

void order_by_value(std::span<const double> values, size_t cut, std::vector<u32>& order) {
  order.resize(values.size());
  std::iota(order.begin(), order.end(), 0);
  const auto comes_first = [&](u32 a, u32 b) {
    return ranks_before(ordered_key(values[a]), a, ordered_key(values[b]), b);
  };
  if (cut >= order.size()) return std::sort(order.begin(), order.end(), comes_first);
  const auto past_cut = order.begin() + static_cast<std::ptrdiff_t>(cut);
  std::partial_sort(order.begin(), past_cut, order.end(), comes_first);
  const auto ties = [&, last = values[past_cut[-1]]](u32 row) { return values[row] == last; };
  std::sort(past_cut, std::partition(past_cut, order.end(), ties));
}

std::vector<QueryScale> query_scales(const QueryRule& rule, const Targets& targets,
                                     std::span<const double> gains) {
  std::vector<QueryScale> scales(targets.queries());
  parallel_ranges(scales.size(), 64, [&](size_t begin, size_t end) {
    std::vector<u32> order;
    for (size_t query = begin; query < end; ++query) {
      const u32 first = targets.query_starts[query];
      const auto labels = std::span(targets.labels).subspan(first, targets.query_size(query));
      const auto rows = static_cast<u32>(labels.size());
      order_by_value(labels, rule.cut, order);
      // The mean weight of its rows, in single precision as LightGBM has it.
      float weights = 0;
      for (u32 i = 0; i < rows; ++i) weights = storable(weights + targets.weight(first + i));
      scales[query] = {
          sum_over_ranks(rule, {labels.data(), labels.data(), order.data(), rows}, gains.data()),
          storable(static_cast<double>(weights) / rows)};
    }
  });
  return scales;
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
  for (const QueryScale& scale : query_scales({settings.truncation, 0, 0}, targets, gains_))
    inverse_ideals_.push_back(scale.best_sum > 0 ? 1 / scale.best_sum : 0);
}

void RankingObjective::update_position_biases(std::span<const Moments> sums, double learning_rate,
                                              double regularization) {
  constexpr double kDamping = 0.001;
  for (size_t position = 0; position < sums.size(); ++position) {
    const double penalty = regularization * static_cast<double>(sums[position].rows);
    double& bias = position_biases_[position];
    bias -= learning_rate * (sums[position].gradient + penalty * bias) /
            (fabs(sums[position].hessian + penalty) + kDamping);
  }
}

}  // namespace ramet
