#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include "math/row_sampling.h"
#include "objective/objective.h"
#include "treelearner/channel_plan.h"
#include "treelearner/channel_search.h"
#include "treelearner/fixed_scale.h"
#include "treelearner/round_growth.h"

namespace ramet {

// Decides what one member's trees look like. It holds nothing of any device: a learner asks it for
// batches of work, and gives it the results.
class TreeGrower {
 public:
  // Throws if the parameters do not suit the data.
  TreeGrower(const Config& config, RowSet rows, std::shared_ptr<const Objective> objective,
             Collective& collective);
  TreeGrower(const TreeGrower&) = delete;
  TreeGrower& operator=(const TreeGrower&) = delete;
  ~TreeGrower() = default;

  const RowSet& rows() const { return rows_; }
  const Dataset& data() const { return *rows_.data(); }
  const std::shared_ptr<const Objective>& objective() const { return objective_; }
  size_t outputs() const { return objective_->outputs(); }
  // Whether a round has one tree for all outputs.
  bool has_vector_leaves() const { return channel_plan_.has_vector_leaves(); }
  // That a round grows, each with an order of the rows.
  size_t trees() const { return has_vector_leaves() ? 1 : outputs(); }
  // The sets of gradients that histograms are built from.
  size_t channels() const { return channel_plan_.channels(); }
  const ChannelPlan& channel_plan() const { return channel_plan_; }
  // Whether each tree must leave out the rows that lack its label.
  bool skips_unlabelled_rows() const { return objective_->lacks_labels() && !has_vector_leaves(); }
  const GrowthSettings& settings() const { return settings_; }
  const SplitSettings& split_settings() const { return split_settings_; }
  SplitPolicy& policy() { return policy_; }
  const SplitPolicy& policy() const { return policy_; }
  bool has_unit_hessians() const { return has_unit_hessians_; }
  // That a tree can have, given the rows.
  size_t most_leaves() const;

  // Members can share a round's launches if they agree in this.
  auto kernel_variant() const {
    return std::tuple(objective_->rule().kind, settings_.gradient_levels, settings_.parallel_trees,
                      split_settings_.sorted_features, has_vector_leaves());
  }
  // A learner's preferences, within what the parameters allow.
  GrowthPlan make_plan(size_t histogram_bytes, size_t most_slots,
                       double assumed_splits_per_node) const;

  // Growing the trees of a round goes through these in order.
  //
  // Chooses each tree's features, and the fixed-point scale of its gradients. Appends a rule for
  // each tree if they are quantised. `first_index` is the first tree's place in the model.
  void prepare_tasks(u64 first_index, std::span<GradientCensus> census, std::span<TreeTask> tasks,
                     std::vector<RoundingRule>& roundings);
  // Once the learner has filled in the tasks' totals.
  void start_trees(const GrowthPlan& plan, std::span<TreeTask> tasks);
  // Takes in the results of the last batch, if there was one, and plans the next. Returns false
  // when the trees are finished.
  bool advance();
  Batch& batch() { return batch_; }
  // Under lazy costs, once the batch's rows have been partitioned. See FeatureCosts::charge().
  void charge(std::span<const i64> unpaid) {
    policy_.charge(growth_.value().nodes(), unpaid, batch_);
  }
  // If a tree has several channels, once the learner has found the batch's splits.
  void list_sides() { channel_search_.value().list_sides(batch_); }
  // Their values are not yet shrunk. Those of a tree with vector leaves are its first channel's.
  std::vector<Tree> finish_trees();
  std::span<const RowRegion> grown_regions() const { return regions_; }

 private:
  RowSet rows_;
  std::shared_ptr<const Objective> objective_;
  Collective& collective_;
  GrowthSettings settings_;
  SplitSettings split_settings_;
  SplitPolicy policy_;
  ChannelPlan channel_plan_;
  bool has_unit_hessians_;

  std::vector<double> least_gains_;  // of each output's last tree
  std::optional<RoundGrowth> growth_;
  Batch batch_;
  // If a tree has several channels, what stands between `growth_` and the learner, and the batch of
  // the former.
  std::optional<ChannelSearch> channel_search_;
  Batch own_batch_;
  std::vector<RowRegion> regions_;
};

}  // namespace ramet
