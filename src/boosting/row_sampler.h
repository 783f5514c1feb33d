#pragma once

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Bagging and GOSS: says which of a member's rows its next trees see.
class RowSampler {
 public:
  // Throws if the parameters contradict each other or the data.
  RowSampler(const Config& config, const RowSet& rows, size_t outputs, Collective& collective);

  // Whether the trees of two rounds may see different rows, features or thresholds.
  bool varies_trees() const { return varies_trees_; }
  // GOSS scales the gradients of the rows that it draws, so a round's trees share one sample.
  bool samples_by_gradient() const { return uses_goss_; }
  // None if they see all rows. `copy` counts the round's parallel trees.
  std::optional<SampleRule> rule_for(size_t round, size_t copy, SerialTreeLearner& learner,
                                     size_t member) const;

 private:
  SampleRule goss_rule(std::vector<i64> counts, u64 key) const;

  Collective& collective_;
  u32 outputs_;
  u64 key_;
  i64 weightless_rows_;
  bool varies_trees_;

  size_t rounds_per_bag_ = 0;  // 0 without bagging
  double positive_fraction_;
  double negative_fraction_;
  bool bags_queries_;

  bool uses_goss_;
  double rounds_before_goss_;
  double top_rate_;
  double other_rate_;
};

}  // namespace ramet
