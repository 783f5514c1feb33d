#pragma once

#include <memory>

#include "config/config.h"
#include "model/tree.h"
#include "treelearner/routing.h"

namespace ramet {

// The trees through which rows have paid for features with lazy costs. A learner keeps the rows'
// bits of math/paid_features.h, and catches up with the trees that are new to it.
struct Payments : std::enable_shared_from_this<Payments> {
  struct PaidTree {
    RoutedForest routed;
    std::vector<i32> node_bits;
  };

  size_t words() const { return ceil_div(features.size(), 32); }

  std::vector<u32> features;  // the one that each bit stands for
  std::vector<PaidTree> trees;
};

// Cost-efficient boosting: what a split on each feature would cost. A coupled cost is paid once, by
// the model. A lazy one is paid once by each row.
class FeatureCosts {
 public:
  FeatureCosts(const Config& config, const Dataset& data);

  static bool applies(const Config& config);
  bool is_coupled() const { return !coupled_.empty(); }
  // Null if there are no lazy costs.
  const Payments* payments() const {
    return payments_->features.empty() ? nullptr : payments_.get();
  }

  // Returns whether that made the feature cheaper.
  bool pay_for(u32 feature);
  // Records what a finished tree has paid for.
  void pay_for(const Tree& tree);

  // For each feature, all but its lazy cost.
  void append_costs(i64 rows, std::vector<double>& costs) const;
  // Adds the lazy costs to those, given how many of the node's rows lack each bit. The features on
  // its path are paid for already.
  void charge(std::span<const i64> unpaid, std::span<const u32> path, double* costs) const;

 private:
  const Dataset& data_;
  double tradeoff_;
  double per_row_;
  std::vector<double> coupled_;  // still unpaid
  std::vector<double> lazy_;
  std::shared_ptr<Payments> payments_ = std::make_shared<Payments>();
};

}  // namespace ramet
