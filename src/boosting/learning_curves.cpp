#include "boosting/learning_curves.h"

#include <fmt/core.h>

#include <cmath>

namespace ramet {
namespace {

// ndcg@1 and ndcg@5 are one metric.
std::string_view family_of(std::string_view metric) { return metric.substr(0, metric.find('@')); }

}  // namespace

void LearningCurves::add(Point point) {
  const Point& last = points_.emplace_back(std::move(point));
  bests_.resize(last.values.size());
  for (size_t i = 0; i < last.values.size() && config_.early_stopping_round > 0 && !stop_; ++i) {
    const MetricValue& value = last.values[i];
    const bool is_passed_over =
        config_.first_metric_only && family_of(value.metric) != family_of(last.values[0].metric);
    if (!value.is_validation || is_passed_over) continue;
    const Point& best = points_[bests_[i]];
    const double change = value.value - best.values[i].value;
    // NaN is never the best, and patience counts only from a value.
    if (std::isnan(best.values[i].value) ||
        (value.higher_is_better ? change : -change) > config_.early_stopping_min_delta) {
      bests_[i] = points_.size() - 1;
    } else if (last.round - best.round >= static_cast<size_t>(config_.early_stopping_round)) {
      stop_ = bests_[i];
    }
  }
}

std::string LearningCurves::to_csv() const {
  const bool has_spreads = !points_.empty() && !points_[0].spreads.empty();
  std::string text =
      has_spreads ? "round,dataset,metric,mean,std\n" : "round,dataset,metric,value\n";
  for (const auto& [round, values, spreads] : points_) {
    for (size_t i = 0; i < values.size(); ++i) {
      text +=
          fmt::format("{},{},{},{}", round, values[i].dataset, values[i].metric, values[i].value);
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
