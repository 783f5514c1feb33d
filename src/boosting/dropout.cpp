#include "boosting/dropout.h"

#include <numeric>

namespace ramet {

Dropout plan_dropout(const Config& config, size_t round, std::span<const double> weights) {
  Dropout dropout{{}, config.learning_rate, 1};
  const u64 key = mix(config.random_key(RandomStream::kDropout, config.drop_seed), round);
  if (config.boosting != "dart" || weights.empty() || is_drawn(~key, 0, odds_of(config.skip_drop)))
    return dropout;

  const auto count = static_cast<double>(weights.size());
  const size_t most = config.max_drop > 0 ? config.max_drop : weights.size();
  const double mean_weight = std::accumulate(weights.begin(), weights.end(), 0.0) / count;
  // LightGBM caps the rate only for uniform drops; weighted ones stop at the limit instead.
  const double rate = config.uniform_drop
                          ? smaller(config.drop_rate, static_cast<double>(most) / count)
                          : config.drop_rate;
  for (size_t earlier = 0; earlier < weights.size() && dropout.rounds.size() < most; ++earlier) {
    const double chance = config.uniform_drop ? rate : rate * weights[earlier] / mean_weight;
    if (is_drawn(key, earlier, odds_of(chance))) dropout.rounds.push_back(earlier);
  }
  if (dropout.rounds.empty()) return dropout;
  const auto dropped = static_cast<double>(dropout.rounds.size());
  const double share = dropped + (config.xgboost_dart_mode ? config.learning_rate : 1);
  dropout.learning_rate /= share;
  dropout.kept = dropped / share;
  return dropout;
}

}  // namespace ramet
