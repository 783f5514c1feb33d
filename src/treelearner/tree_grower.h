#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include "math/row_sampling.h"
#include "objective/objective.h"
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
                      split_settings_.sorted_features);
  }
  // A learner's preferences, within what the parameters allow.
  GrowthPlan make_plan(size_t histogram_bytes, size_t most_slots,
                       double assumed_splits_per_node) const;

  // Growing one tree for each output goes through these in order.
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
  // Their values are not yet shrunk.
  std::vector<Tree> finish_trees();
  std::span<const RowRegion> grown_regions() const { return regions_; }

 private:
  RowSet rows_;
  std::shared_ptr<const Objective> objective_;
  Collective& collective_;
  GrowthSettings settings_;
  SplitSettings split_settings_;
  SplitPolicy policy_;
  bool has_unit_hessians_;

  std::vector<double> least_gains_;  // of each output's last tree
  std::optional<RoundGrowth> growth_;
  Batch batch_;
  std::vector<RowRegion> regions_;
};

}  // namespace ramet
