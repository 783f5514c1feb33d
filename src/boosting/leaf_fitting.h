#pragma once

#include <span>
#include <vector>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// For each leaf, from the unrounded gradients of its rows on all ranks.
std::vector<double> newton_steps(const LeafRows& leaves, std::span<const GradientPair> pairs,
                                 const Config& config, Collective& collective);

// Caps the values of a shrunk tree, if scores are logarithms. A leaf whose rows are nearly certain,
// and wrongly so, has almost no hessian; its Newton step would overshoot, and the next one further.
void limit_steps(const Objective& objective, const Config& config, Tree& tree);

// Fits the leaves of a grown tree anew, on the host: to percentiles of the residuals, to unrounded
// gradients, or as linear models.
class LeafFitter {
 public:
  // Throws if the parameters contradict each other.
  explicit LeafFitter(const LearnerContext& context);

  // Call once the round's gradients and first sample are there, and before its trees change the
  // scores.
  void start_round(SerialTreeLearner& learner);
  void fit(SerialTreeLearner& learner, Tree& tree, size_t output, bool is_first_round) const;

 private:
  LearnerContext context_;
  bool renews_from_gradients_;
  std::vector<double> scores_;
  std::vector<GradientPair> pairs_;
};

}  // namespace ramet
