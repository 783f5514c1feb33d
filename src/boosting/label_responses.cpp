#include "boosting/label_responses.h"

#include <numeric>

#include "treelearner/cpu/host_gradients.h"

namespace ramet {

std::vector<size_t> outputs_by_frequency(const Objective& objective) {
  std::vector<size_t> outputs(objective.outputs());
  std::iota(outputs.begin(), outputs.end(), 0);
  // Of several quantiles, one stands for their target.
  const size_t quantiles = objective.link().quantiles;
  std::erase_if(outputs, [&](size_t output) { return output % quantiles != quantiles / 2; });
  if (outputs.size() == 1 || objective.parts() > 1) return outputs;
  const std::vector<double> priors = objective.best_constants();
  std::ranges::stable_sort(outputs, std::greater(), [&](size_t output) { return priors[output]; });
  return outputs;
}

std::vector<WeightedValue> responses_of(const Dataset& data, const Objective& objective,
                                        size_t output, Collective& collective) {
  const Targets& targets = data.targets;
  const bool has_scores = collective.any(!targets.initial_scores.empty());
  // A censored time says too little by itself.
  const bool takes_steps = (has_scores && !objective.is_custom()) || objective.is_survival();
  std::vector<double> scores = targets.initial_scores_for(data.rows, objective.outputs());
  if (takes_steps && !has_scores) scores.assign(data.rows, objective.best_constants()[0]);
  std::vector<GradientPair> pairs(takes_steps ? scores.size() : 0);
  if (takes_steps) compute_host_gradients(objective, data, 0, scores, pairs);
  const ObjectivePart part = objective.part_of(output);
  std::vector<WeightedValue> responses(data.rows);
  for (size_t row = 0; row < data.rows; ++row) {
    const auto [label, weight, is_event] = outcome_at(targets, row, part.target);
    if (!takes_steps) {
      const bool is_of_class = label == static_cast<double>(output);
      responses[row] = {part.rule.link.outputs > 1 ? is_of_class : label, weight};
    } else if (objective.has_residuals()) {
      // The gradients of robust losses say too little of the size of a residual.
      responses[row] = {regression_target(part.rule, label) - scores[output * data.rows + row],
                        weight};
    } else if (const GradientPair pair = pairs[output * data.rows + row]; pair.hessian > 0) {
      responses[row] = {-static_cast<double>(pair.gradient) / pair.hessian, pair.hessian};
    }
  }
  return responses;
}

}  // namespace ramet
