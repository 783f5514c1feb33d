#pragma once

#include <functional>
#include <string>
#include <vector>

#include "metric/score_source.h"
#include "objective/objective.h"

namespace ramet {

// The parameters that metrics depend on.
struct MetricSettings {
  MetricSettings(const Config& config, const Objective& objective);
  bool operator==(const MetricSettings&) const = default;

  std::vector<std::string> names;  // without repeats; the objective's own if none is given
  std::vector<int> cuts;
  double alpha;
  double fair_c;
  double tweedie_power;
  u32 noise;
  double noise_scale;
  int top_k;
  std::vector<double> class_costs;
  std::vector<double> label_gains;
  bool follows_lightgbm;
};

// A metric, bound to one set of rows.
struct Metric {
  std::string name;
  bool higher_is_better = false;
  // `scale` is a factor on the scores.
  std::function<Later<double>(ScoreSource&, double scale)> evaluate;
  // With several targets or quantiles, the metric of each. This one is then their mean.
  std::vector<Metric> parts{};
};

// Of those that are not NaN.
double mean_of_defined(std::span<const double> values);

// Refuses labels that a metric cannot take. Metrics of queries need `rows` to be a whole dataset.
std::vector<Metric> make_metrics(const MetricSettings& settings, const Objective& objective,
                                 const RowSet& rows, Collective& collective);

}  // namespace ramet
