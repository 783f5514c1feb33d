#include "boosting/dropout.h"

#include <numeric>

namespace ramet {

void DartWeights::add_round(const Dropout& dropout) {
  for (const size_t dropped : dropout.rounds) {
    factors[dropped] *= dropout.kept;
    weights[dropped] *= dropout.kept;
  }
  factors.push_back(1);
  weights.push_back(dropout.learning_rate);
}

DropoutPlanner::DropoutPlanner(const Config& config)
    : is_dart_(config.boosting == "dart"),
      learning_rate_(config.learning_rate),
      key_(config.random_key(RandomStream::kDropout, config.drop_seed)),
      skip_chance_(config.skip_drop),
      drop_rate_(config.drop_rate),
      most_dropped_(std::max(config.max_drop, 0)),
      is_uniform_(config.uniform_drop),
      scales_as_xgboost_(config.xgboost_dart_mode) {}

Dropout DropoutPlanner::plan(size_t round, std::span<const double> weights) const {
  Dropout dropout{{}, learning_rate_, 1};
  const u64 key = mix(key_, round);
  if (!is_dart_ || weights.empty() || is_drawn(~key, 0, odds_of(skip_chance_))) return dropout;

  const auto count = static_cast<double>(weights.size());
  const size_t most = most_dropped_ > 0 ? most_dropped_ : weights.size();
  const double mean_weight = std::accumulate(weights.begin(), weights.end(), 0.0) / count;
  // LightGBM caps the rate only for uniform drops; weighted ones stop at the limit instead.
  const double rate =
      is_uniform_ ? smaller(drop_rate_, static_cast<double>(most) / count) : drop_rate_;
  for (size_t earlier = 0; earlier < weights.size() && dropout.rounds.size() < most; ++earlier) {
    const double chance = is_uniform_ ? rate : rate * weights[earlier] / mean_weight;
    if (is_drawn(key, earlier, odds_of(chance))) dropout.rounds.push_back(earlier);
  }
  if (dropout.rounds.empty()) return dropout;
  const auto dropped = static_cast<double>(dropout.rounds.size());
  const double share = dropped + (scales_as_xgboost_ ? learning_rate_ : 1);
  dropout.learning_rate /= share;
  dropout.kept = dropped / share;
  return dropout;
}

}  // namespace ramet
