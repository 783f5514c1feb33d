#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "boosting/booster.h"

namespace ramet {

// The metrics of each round that was evaluated, and what early stopping makes of them.
class LearningCurves {
 public:
  struct Point {
    size_t round;
    std::vector<MetricValue> values;
    std::vector<double> spreads;  // over the folds of a cross-validation
  };

  explicit LearningCurves(const Config& config) : config_(config) {}

  void add(Point point);
  std::span<const Point> points() const { return points_; }
  // Once a validation metric has gone `early_stopping_round` rounds without improving: its best
  // point.
  const Point* stopping_point() const { return stop_ ? &points_[*stop_] : nullptr; }

  std::string to_csv() const;

 private:
  const Config& config_;
  std::vector<Point> points_;
  std::vector<size_t> bests_;  // for each metric
  std::optional<size_t> stop_;
};

// Such as "round 3  valid_1: auc 0.7".
std::string describe(const LearningCurves::Point& point);

}  // namespace ramet
