#include "boosting/label_responses.h"

#include <numeric>

#include "treelearner/cpu/host_gradients.h"

namespace ramet {

std::vector<size_t> outputs_by_frequency(const Objective& objective) {
  std::vector<size_t> outputs(objective.outputs());
  std::iota(outputs.begin(), outputs.end(), 0);
  if (outputs.size() == 1) return outputs;
  const std::vector<double> priors = objective.best_constants();
  std::ranges::stable_sort(outputs, std::greater(), [&](size_t output) { return priors[output]; });
  return outputs;
}

std::vector<WeightedValue> responses_of(const Dataset& data, const Objective& objective,
                                        size_t output, Collective& collective) {
  const Targets& targets = data.targets;
  const bool takes_steps =
      collective.any(!targets.initial_scores.empty()) && !objective.is_custom();
  std::vector<GradientPair> pairs(takes_steps ? targets.initial_scores.size() : 0);
  if (takes_steps) compute_host_gradients(objective, data, 0, targets.initial_scores, pairs);
  std::vector<WeightedValue> responses(data.rows);
  for (size_t row = 0; row < data.rows; ++row) {
    const double label = targets.labels[row];
    if (!takes_steps) {
      const bool is_of_class = label == static_cast<double>(output);
      responses[row] = {objective.outputs() > 1 ? is_of_class : label, targets.weight(row)};
    } else if (objective.has_residuals()) {
      // The gradients of robust losses say too little of the size of a residual.
      responses[row] = {regression_target(objective.rule(), label) - targets.initial_scores[row],
                        targets.weight(row)};
    } else if (const GradientPair pair = pairs[output * data.rows + row]; pair.hessian > 0) {
      responses[row] = {-static_cast<double>(pair.gradient) / pair.hessian, pair.hessian};
    }
  }
  return responses;
}

}  // namespace ramet
