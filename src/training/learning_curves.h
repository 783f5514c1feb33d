#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "boosting/watched_set.h"

namespace ramet {

// The metrics of each round that was evaluated, and what early stopping makes of them.
class LearningCurves {
 public:
  struct Point {
    size_t round;
    std::vector<MetricValue> values;
    std::vector<double> spreads;  // over the folds of a cross-validation
  };

  // From the metrics of each fold. With only one, there are no spreads.
  static Point mean_of(size_t round, std::span<const std::vector<MetricValue>> folds);

  explicit LearningCurves(const Config& config)
      : patience_(std::max(config.early_stopping_round, 0)),
        least_improvement_(config.early_stopping_min_delta),
        heeds_first_metric_only_(config.first_metric_only) {}

  void add(Point point);
  std::span<const Point> points() const { return points_; }
  // Null unless that round was evaluated.
  const Point* point_at(size_t round) const;

  // Whether a validation metric has gone `early_stopping_round` rounds without improving.
  bool has_stalled() const { return stalled_metric_.has_value(); }
  // Under early stopping, the best point of that metric, or else of the first. Null if there is
  // none.
  const Point* best_point() const;

  std::string to_csv() const;

 private:
  bool is_heeded(const Point& point, size_t metric) const;

  size_t patience_;
  double least_improvement_;
  bool heeds_first_metric_only_;
  std::vector<Point> points_;
  std::vector<size_t> bests_;  // for each metric
  std::optional<size_t> stalled_metric_;
};

// Such as "round 3  valid_1: auc 0.7".
std::string describe(const LearningCurves::Point& point);

}  // namespace ramet
