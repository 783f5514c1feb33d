#pragma once

#include <span>
#include <vector>

#include "config/config.h"
#include "model/tree.h"
#include "network/collective.h"
#include "treelearner/constraints/bit_set.h"
#include "treelearner/growth_node.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Cost-efficient boosting: what a split on each feature would cost. A coupled cost is paid once, by
// the model. A lazy one is paid once by each row, which this class follows on the host.
class FeatureCosts {
 public:
  FeatureCosts(const Config& config, const Dataset& data, Collective& collective);

  static bool applies(const Config& config);
  bool is_coupled() const { return !coupled_.empty(); }
  bool follows_rows() const { return !lazy_.empty(); }

  void start_round(std::vector<u32> root_rows, size_t trees);
  void add_children(std::span<const GrowthNode> nodes, u32 id);
  // Returns whether that made the feature cheaper.
  bool pay_for(u32 feature);
  // Records what a finished tree has paid for.
  void pay_for(const Tree& tree);

  void append_costs(const GrowthNode& node, u32 id, std::span<const u32> path,
                    std::vector<double>& costs) const;

 private:
  const Dataset& data_;
  Collective& collective_;
  double tradeoff_;
  double per_row_;
  std::vector<double> coupled_;  // still unpaid
  std::vector<double> lazy_;
  std::vector<BitSet> paid_rows_;  // for each feature with a lazy cost
  std::vector<std::vector<u32>> node_rows_;
};

}  // namespace ramet
