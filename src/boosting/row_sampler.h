#pragma once

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Bagging and GOSS: tells the learner which rows its next trees see.
class RowSampler {
 public:
  // Throws if the parameters contradict each other or the data.
  explicit RowSampler(const LearnerContext& context);

  bool samples_rows() const { return bags_ || uses_goss(context_.config); }
  // Whether the trees of two rounds may see different rows, features or thresholds.
  bool varies_trees() const;
  // `copy` counts the round's parallel trees.
  void sample(SerialTreeLearner& learner, size_t round, size_t copy);

 private:
  SampleRule goss_rule(SerialTreeLearner& learner, u64 key) const;

  LearnerContext context_;
  bool bags_;
  bool must_drop_weightless_;   // until the learner has any sample
  std::optional<u64> bag_key_;  // of the bag that the learner has
};

}  // namespace ramet
