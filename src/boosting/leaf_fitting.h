#pragma once

#include <span>
#include <vector>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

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

  // To the residuals or the gradients that the round started with. `trees` has one for each output.
  void fit(SerialTreeLearner& learner, size_t member, std::span<Tree> trees,
           bool is_first_round) const;

 private:
  // `trees` have the same splits, and are those of the outputs from `first_output` on.
  void fit_percentiles(LeafSums& sums, std::span<Tree> trees, size_t first_output) const;
  void fit_to_gradients(LeafSums& sums, Tree& tree, bool is_first_round) const;

  const TreeGrower& grower_;
  std::vector<int> directions_;  // of the constraints that new values must be held to
  Collective& collective_;
  bool renews_from_gradients_;
  bool is_linear_;
  double linear_lambda_;
};

}  // namespace ramet
