#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "boosting/booster.h"

namespace ramet {

// Follows the validation metrics, and says when one has gone too long without improving.
class EarlyStopping {
 public:
  explicit EarlyStopping(const Config& config) : config_(config) {}

  // Takes the metrics after `rounds` rounds. Returns that metric's best number of rounds, if it is
  // time to stop.
  std::optional<size_t> update(size_t rounds, std::span<const MetricValue> values);

 private:
  struct Best {
    double merit;
    size_t rounds;
  };
  const Config& config_;
  std::vector<std::optional<Best>> bests_;
};

// Trains for `num_iterations` rounds, or until it stops early, and logs the metrics.
// `on_round` is told how many rounds are done.
Model run_training(Booster& booster, const std::function<void(size_t)>& on_round = {});

}  // namespace ramet
