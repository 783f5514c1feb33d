#include "training/learning_curves.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

// ndcg@1 and ndcg@5 are one metric.
std::string_view family_of(std::string_view metric) { return metric.substr(0, metric.find('@')); }

}  // namespace

LearningCurves::Point LearningCurves::mean_of(size_t round,
                                              std::span<const std::vector<MetricValue>> folds) {
  Point point{round, folds[0], {}};
  if (std::ranges::any_of(folds, [&](const auto& fold) { return fold.size() != folds[0].size(); }))
    fail(ErrorKind::kArgument, "the folds must all have the same metrics");
  const auto count = static_cast<double>(folds.size());
  for (size_t i = 0; i < point.values.size() && folds.size() > 1; ++i) {
    double sum = 0;
    for (const auto& fold : folds) sum += fold[i].value;
    const double mean = point.values[i].value = sum / count;
    double squares = 0;
    for (const auto& fold : folds) squares += (fold[i].value - mean) * (fold[i].value - mean);
    point.spreads.push_back(std::sqrt(squares / count));
  }
  return point;
}

bool LearningCurves::is_heeded(const Point& point, size_t metric) const {
  const MetricValue& value = point.values[metric];
  return patience_ > 0 && value.is_validation && !value.is_part &&
         (!heeds_first_metric_only_ ||
          family_of(value.metric) == family_of(point.values[0].metric));
}

void LearningCurves::add(Point point) {
  // If the metrics have changed, their bests start afresh.
  const bool has_same_metrics =
      !points_.empty() && std::ranges::equal(point.values, points_.back().values, {},
                                             &MetricValue::metric, &MetricValue::metric);
  if (!has_same_metrics) bests_.assign(point.values.size(), points_.size());
  const Point& last = points_.emplace_back(std::move(point));
  for (size_t i = 0; i < last.values.size() && !stalled_metric_; ++i) {
    if (!is_heeded(last, i)) continue;
    const MetricValue& value = last.values[i];
    const Point& best = points_[bests_[i]];
    const double change = value.value - best.values[i].value;
    // NaN is never the best, and patience counts only from a value.
    if (std::isnan(best.values[i].value) ||
        (value.higher_is_better ? change : -change) > least_improvement_) {
      bests_[i] = points_.size() - 1;
    } else if (last.round - best.round >= patience_) {
      stalled_metric_ = i;
    }
  }
}

const LearningCurves::Point* LearningCurves::point_at(size_t round) const {
  const auto found = std::ranges::lower_bound(points_, round, {}, &Point::round);
  return found != points_.end() && found->round == round ? &*found : nullptr;
}

const LearningCurves::Point* LearningCurves::best_point() const {
  if (stalled_metric_) return &points_[bests_[*stalled_metric_]];
  for (size_t metric = 0; metric < bests_.size(); ++metric) {
    if (is_heeded(points_.back(), metric)) return &points_[bests_[metric]];
  }
  return nullptr;
}

std::string LearningCurves::to_csv() const {
  const bool has_spreads = !points_.empty() && !points_[0].spreads.empty();
  std::string text =
      has_spreads ? "round,dataset,metric,mean,std\n" : "round,dataset,metric,value\n";
  for (const auto& [round, values, spreads] : points_) {
    for (size_t i = 0; i < values.size(); ++i) {
      text += fmt::format("{},{},{},{}", round, values[i].dataset, csv_cell(values[i].metric),
                          values[i].value);
      text += has_spreads ? fmt::format(",{}\n", spreads[i]) : "\n";
    }
  }
  return text;
}

std::string describe(const LearningCurves::Point& point) {
  std::string text = fmt::format("round {}", point.round);
  for (size_t i = 0; i < point.values.size(); ++i) {
    const MetricValue& value = point.values[i];
    if (i == 0 || point.values[i - 1].dataset != value.dataset)
      text += fmt::format("  {}:", value.dataset);
    text += fmt::format(" {} {:.6g}", value.metric, value.value);
    if (!point.spreads.empty()) text += fmt::format(" (std {:.2g})", point.spreads[i]);
  }
  return text;
}

}  // namespace ramet
