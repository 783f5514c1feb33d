#pragma once

#include <functional>
#include <string>
#include <vector>

#include "metric/score_source.h"
#include "objective/objective.h"

namespace ramet {

// A metric, bound to one dataset.
struct Metric {
  std::string name;
  bool higher_is_better = false;
  // `scale` is a factor on the scores.
  std::function<double(ScoreSource&, double scale)> evaluate;
};

// The metrics that the config names, without repeats, or else the objective's own.
std::vector<std::string> metric_names(const Config& config, const Objective& objective);

// Refuses labels that a metric cannot take.
std::vector<Metric> make_metrics(const Config& config, const Objective& objective,
                                 const Dataset& data, Collective& collective);

}  // namespace ramet
