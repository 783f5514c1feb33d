#include "objective/ranking_objective.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "network/exact_sum.h"
#include "objective/label_checks.h"

namespace ramet {
namespace {

constexpr size_t kDefaultGains = 31;

}  // namespace

std::vector<double> label_gains(const Config& config) {
  std::vector<double> gains = config.label_gain;
  for (size_t label = 0; config.label_gain.empty() && label < kDefaultGains; ++label) {
    gains.push_back(static_cast<double>((u64{1} << label) - 1));
  }
  return gains;
}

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

RankingObjective::RankingObjective(const Config& config, const Dataset& data, bool is_lambdarank,
                                   Collective& collective)
    : rule{config.sigmoid, config.random_key(RandomStream::kObjective, config.objective_seed),
           static_cast<u32>(config.lambdarank_truncation_level),
           is_lambdarank && config.lambdarank_norm ? 1U : 0U},
      uses_pairs(is_lambdarank),
      gains(label_gains(config)) {
  const Targets& targets = data.targets;
  check_queries(targets, is_lambdarank ? gains.size() : kDefaultGains,
                "objective=" + config.objective);
  position_biases.resize(
      collective.largest(targets.positions.empty() ? 0 : std::ranges::max(targets.positions) + 1));
  if (!is_lambdarank) return;
  inverse_ideals.resize(targets.queries());
  parallel_ranges(targets.queries(), 64, [&](size_t begin, size_t end) {
    for (size_t query = begin; query < end; ++query) {
      const double ideal = ideal_gain(rule.truncation, &targets.labels[targets.query_starts[query]],
                                      targets.query_size(query), gains.data());
      inverse_ideals[query] = ideal > 0 ? 1 / ideal : 0;
    }
  });
}

void RankingObjective::update_biases(const Config& config, const Dataset& data,
                                     std::span<const GradientPair> pairs, Collective& collective) {
  constexpr double kDamping = 0.001;
  const std::vector<Moments> sums =
      sum_by_group(pairs, position_biases.size(), collective,
                   [&](size_t row) { return data.targets.positions[row]; });
  for (size_t position = 0; position < sums.size(); ++position) {
    const double penalty =
        config.lambdarank_position_bias_regularization * static_cast<double>(sums[position].rows);
    double& bias = position_biases[position];
    bias -= config.learning_rate * (sums[position].gradient + penalty * bias) /
            (fabs(sums[position].hessian + penalty) + kDamping);
  }
}

}  // namespace ramet
