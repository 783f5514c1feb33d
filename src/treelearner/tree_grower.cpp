#include "treelearner/tree_grower.h"

#include <algorithm>

namespace ramet {
namespace {

// Steps of this scale take the largest value to the top level.
float level_scale(i64 peak_bits, int levels) {
  const double peak = std::bit_cast<float>(static_cast<u32>(peak_bits));
  return peak == 0 ? 1 : static_cast<float>(clamped(levels / peak, 1e-37, 1e37));
}

// A tree with room left took every split that it found, however small.
double least_gain_of(const Tree& tree, size_t most_leaves) {
  return tree.leaves.size() < most_leaves ? 0
                                          : std::ranges::min(tree.nodes, {}, &TreeNode::gain).gain;
}

}  // namespace

TreeGrower::TreeGrower(const Config& config, RowSet rows,
                       std::shared_ptr<const Objective> objective, Collective& collective)
    : rows_(std::move(rows)),
      objective_(std::move(objective)),
      collective_(collective),
      settings_(config),
      split_settings_(config, data()),
      policy_(config, data(), split_settings_),
      has_unit_hessians_(objective_->has_unit_hessians() && !uses_goss(config)),
      least_gains_(outputs()) {}

size_t TreeGrower::most_leaves() const {
  return std::min<size_t>(settings_.most_leaves, rows_.size() / split_settings_.rules.min_rows + 1);
}

GrowthPlan TreeGrower::make_plan(size_t histogram_bytes, size_t most_slots,
                                 double assumed_splits_per_node) const {
  if (settings_.histogram_pool_mb > 0) {
    const double fitting =
        settings_.histogram_pool_mb * 0x1p20 / static_cast<double>(histogram_bytes + 1);
    most_slots = static_cast<size_t>(std::min(fitting, static_cast<double>(most_slots)));
  }
  return {settings_.most_batch_leaves, std::max<size_t>(most_slots, 2), assumed_splits_per_node};
}

void TreeGrower::prepare_tasks(u64 first_index, std::span<GradientCensus> census,
                               std::span<TreeTask> tasks, std::vector<RoundingRule>& roundings) {
  for (u32 output = 0; output < tasks.size(); ++output) {
    TreeTask& task = tasks[output];
    GradientCensus& counts = census[output];
    task = {.output = output,
            .index = first_index + output,
            .previous_least_gain = least_gains_[output]};
    policy_.choose_features(task);
    FixedScale scale{};
    if (const int levels = settings_.gradient_levels; levels > 0) {
      collective_.maximum(counts.peaks);
      scale = {level_scale(counts.peaks[0], levels / 2), level_scale(counts.peaks[1], levels)};
      roundings.push_back({mix(settings_.rounding_key, task.index), scale, levels,
                           settings_.rounds_at_random ? 1U : 0U});
      task.scale = {1, 1};
      task.largest_step = levels;
    } else {
      collective_.sum_records(std::span(&counts, 1));
      task.scale = scale = {choose_scale(counts.gradients), choose_scale(counts.hessians)};
      task.largest_step = std::max({size_bound(counts.gradients) * scale.gradient,
                                    size_bound(counts.hessians) * scale.hessian, 1.0});
    }
    task.unit = {1.0 / scale.gradient, 1.0 / scale.hessian};
    task.least_hessian = split_settings_.least_hessian(task.unit);
  }
}

void TreeGrower::start_trees(const GrowthPlan& plan, std::span<TreeTask> tasks) {
  for (TreeTask& task : tasks) collective_.sum_records(std::span(&task.total, 1));
  policy_.start_round();
  growth_.emplace(settings_, data(), split_settings_, policy_, plan, tasks);
  batch_.clear();
}

bool TreeGrower::advance() {
  if (!batch_.searches.empty()) growth_.value().record(batch_);
  return growth_.value().plan_batch(batch_);
}

std::vector<Tree> TreeGrower::finish_trees() {
  regions_ = growth_.value().regions();
  std::vector<Tree> trees = growth_.value().finish();
  growth_.reset();
  for (size_t output = 0; output < trees.size(); ++output)
    least_gains_[output] = least_gain_of(trees[output], settings_.most_leaves);
  return trees;
}

}  // namespace ramet
