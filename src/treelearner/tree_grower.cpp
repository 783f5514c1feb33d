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
      channel_plan_(config, *objective_, split_settings_, policy_.has_costs(),
                    collective.total(rows_.size())),
      has_unit_hessians_(objective_->has_unit_hessians() && !uses_goss(config) &&
                         channel_plan_.keeps_hessians()),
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
  return {settings_.most_batch_leaves,
          std::max(most_slots, 2 * (has_vector_leaves() ? channels() : 1)),
          assumed_splits_per_node};
}

void TreeGrower::prepare_tasks(u64 first_index, std::span<GradientCensus> census,
                               std::span<TreeTask> tasks, std::vector<RoundingRule>& roundings) {
  for (u32 channel = 0; channel < tasks.size(); ++channel) {
    TreeTask& task = tasks[channel];
    GradientCensus& counts = census[channel];
    task = {.channel = channel,
            .index = first_index + (has_vector_leaves() ? 0 : channel),
            .previous_least_gain = least_gains_[channel]};
    policy_.choose_features(task);
    FixedScale scale{};
    if (const int levels = settings_.gradient_levels; levels > 0) {
      collective_.maximum(counts.peaks);
      scale = {level_scale(counts.peaks[0], levels / 2), level_scale(counts.peaks[1], levels)};
      roundings.push_back({mix(settings_.rounding_key, first_index + channel), scale, levels,
                           settings_.rounds_at_random ? 1U : 0U});
      task.scale = {1, 1};
      task.largest_step = levels;
    } else {
      collective_.sum_records(std::span(&counts, 1));
      task.scale = scale = counts.scale();
      task.largest_step = std::max({size_bound(counts.gradients) * scale.gradient,
                                    size_bound(counts.hessians) * scale.hessian, 1.0});
    }
    task.unit = unit_of(scale);
    task.least_hessian = split_settings_.least_hessian(task.unit);
  }
}

void TreeGrower::start_trees(const GrowthPlan& plan, std::span<TreeTask> tasks) {
  for (TreeTask& task : tasks) collective_.sum_records(std::span(&task.total, 1));
  policy_.start_round();
  batch_.clear();
  if (channels() == trees()) {
    growth_.emplace(settings_, data(), split_settings_, policy_, plan, tasks);
    return;
  }
  const GrowthPlan own{
      ceil_div(std::min(plan.batch_width, settings_.most_leaves * channels()), channels()),
      plan.histogram_slots / channels(), plan.assumed_splits_per_node};
  growth_.emplace(settings_, data(), split_settings_, policy_, own, tasks.first(1));
  channel_search_.emplace(data(), split_settings_, settings_.least_gain, tasks);
}

bool TreeGrower::advance() {
  Batch& own = channel_search_ ? own_batch_ : batch_;
  if (!batch_.searches.empty()) {
    if (channel_search_) channel_search_->choose_splits(batch_, own);
    growth_.value().record(own);
  }
  const bool goes_on = growth_.value().plan_batch(own);
  if (channel_search_) channel_search_->widen(own, batch_);
  return goes_on;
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
