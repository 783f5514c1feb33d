#pragma once

#include "boosting/watched_set.h"
#include "model/model.h"

namespace ramet {

// The metrics of a finished model: the config's, or else those that it was trained with. The rows'
// initial scores must hold its raw predictions, as hook_to_continue() leaves them. Of an interval,
// they judge the point, and its coverage and mean width follow.
std::vector<MetricValue> evaluate_model(const Model& model, Targets targets, const Config& wanted);

}  // namespace ramet
