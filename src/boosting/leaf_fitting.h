#pragma once

#include <span>
#include <vector>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// For each leaf, that percentile of its rows' residuals on all ranks.
std::vector<double> percentile_steps(LeafSums& sums, size_t leaves, const PercentileRule& rule,
                                     Collective& collective);

// The most by which a shrunk leaf may move a score. It is finite if scores are logarithms: a leaf
// whose rows are nearly certain, and wrongly so, has almost no hessian, so its Newton step would
// overshoot, and the next one further.
double largest_step(const Objective& objective, const Config& config);
void limit_steps(double largest, Tree& tree);

// Fits the leaves of a grown tree anew: to percentiles of the residuals, to unrounded
// gradients, or as linear models.
class LeafFitter {
 public:
  // Throws if the parameters contradict each other.
  LeafFitter(const Config& config, const TreeGrower& grower, Collective& collective);

  bool fits_linear_leaves() const { return is_linear_; }

  // To the residuals or the gradients that the round started with.
  void fit(SerialTreeLearner& learner, size_t member, Tree& tree, size_t output,
           bool is_first_round) const;

 private:
  void fit_values(SerialTreeLearner& learner, size_t member, Tree& tree, size_t output,
                  bool is_first_round) const;

  const TreeGrower& grower_;
  std::vector<int> directions_;  // of the constraints that new values must be held to
  Collective& collective_;
  bool renews_from_gradients_;
  bool is_linear_;
  double linear_lambda_;
};

}  // namespace ramet
