#pragma once

#include <optional>
#include <span>

#include "treelearner/constraints/feature_choice.h"
#include "treelearner/constraints/feature_costs.h"
#include "treelearner/constraints/forced_splits.h"
#include "treelearner/constraints/monotone_neighbours.h"
#include "treelearner/growth_node.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Sets the conditions of each node's search: sampled features, constraints, costs and forced
// splits. Most follow from the node's own path, and so do not depend on the order of the work.
class SplitPolicy {
 public:
  SplitPolicy(const Config& config, const Dataset& data, const SplitSettings& settings);

  // Whether one leaf's split can change the conditions of another's. Leaves are then split one at a
  // time.
  bool couples_leaves() const { return neighbours_ || couples_trees(); }
  bool couples_trees() const { return costs_ && costs_->is_coupled(); }
  // Null unless some feature costs something for each row that has not paid for it yet.
  const Payments* lazy_payments() const { return costs_ ? costs_->payments() : nullptr; }
  void choose_features(TreeTask& task) const;

  void start_round();
  void prepare_root(GrowthNode& root) const;
  // Call when the children of a node have been added.
  void prepare_children(std::span<GrowthNode> nodes, u32 id);
  // Takes a node whose forced split cannot be made back to an ordinary one.
  void unforce(GrowthNode& node);

  LeafSearch describe_search(std::span<GrowthNode> nodes, u32 id, const TreeTask& task,
                             Batch& batch);
  // Adds the lazy costs to those of a batch's searches.
  void charge(std::span<const GrowthNode> nodes, std::span<const i64> unpaid, Batch& batch) const;

  // Whether the node's best split was found under conditions that no longer hold.
  bool is_stale(std::span<const GrowthNode> nodes, u32 id);
  // Returns whether all other leaves must be searched again.
  bool commit_split(const GrowthNode& node) {
    return costs_ && costs_->pay_for(node.best.candidate.feature);
  }
  // For each tree of the model, whether just grown or restored.
  void account_for(const Tree& tree);
  bool has_costs() const { return costs_.has_value(); }

 private:
  void set_rank(GrowthNode& node) const;
  double monotone_factor(u32 depth) const;

  const SplitSettings& settings_;
  double min_gain_;
  double monotone_penalty_;
  FeatureChoice features_;
  std::vector<ForcedSplit> forced_;
  bool has_warned_ = false;
  bool is_depthwise_;
  u64 draw_key_;
  std::optional<MonotoneNeighbours> neighbours_;
  std::optional<FeatureCosts> costs_;
};

}  // namespace ramet
