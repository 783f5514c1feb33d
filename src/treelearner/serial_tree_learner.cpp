#include "treelearner/serial_tree_learner.h"

#include <algorithm>
#include <limits>

#include "common/parallel.h"

namespace ramet {
namespace {

// Steps of this scale take the largest value to the top level.
float level_scale(i64 peak_bits, int levels) {
  const double peak = std::bit_cast<float>(static_cast<u32>(peak_bits));
  return peak == 0 ? 1 : static_cast<float>(clamped(levels / peak, 1e-37, 1e37));
}

// A tree with room left took every split that it found.
double cutoff_of(const Tree& tree, size_t most_leaves) {
  return tree.leaves.size() < most_leaves ? 0
                                          : std::ranges::min(tree.nodes, {}, &TreeNode::gain).gain;
}

}  // namespace

SerialTreeLearner::SerialTreeLearner(const LearnerContext& context)
    : context_(context),
      settings_(context.config, context.data),
      policy_(context.config, context.data, settings_, context.collective),
      cutoffs_(context.objective.outputs()) {}

GrowthPlan SerialTreeLearner::make_plan(size_t histogram_bytes, size_t most_slots,
                                        double caution) const {
  const Config& config = context_.config;
  GrowthPlan plan{std::numeric_limits<size_t>::max(), most_slots, caution};
  if (config.max_batch_leaves > 0) plan.batch_width = config.max_batch_leaves;
  if (config.histogram_pool_size > 0) {
    const double fitting =
        config.histogram_pool_size * 0x1p20 / static_cast<double>(histogram_bytes + 1);
    plan.histogram_slots = static_cast<size_t>(std::min(fitting, static_cast<double>(most_slots)));
  }
  plan.histogram_slots = std::max<size_t>(plan.histogram_slots, 2);
  return plan;
}

void SerialTreeLearner::prepare_tasks(u64 first_index) {
  const Config& config = context_.config;
  std::vector<GradientCensus> census = take_census();
  std::vector<RoundingRule> roundings;
  tasks_.assign(census.size(), {});
  for (u32 output = 0; output < census.size(); ++output) {
    TreeTask& task = tasks_[output];
    task.output = output;
    task.index = first_index + output;
    task.last_cutoff = cutoffs_[output];
    policy_.choose_features(task);
    FixedScale scale{};
    if (config.use_quantized_grad) {
      const int levels = config.num_grad_quant_bins;
      context_.collective.maximum(census[output].peaks);
      scale = {level_scale(census[output].peaks[0], levels / 2),
               level_scale(census[output].peaks[1], levels)};
      roundings.push_back({mix(config.random_key(RandomStream::kRounding, 0), task.index), scale,
                           levels, config.stochastic_rounding ? 1U : 0U});
      task.scale = {1, 1};
    } else {
      context_.collective.sum_records(std::span(&census[output], 1));
      task.scale =
          scale = {choose_scale(census[output].gradients), choose_scale(census[output].hessians)};
    }
    task.unit = {1.0 / scale.gradient, 1.0 / scale.hessian};
  }
  if (config.use_quantized_grad) round_gradients(roundings);
  start_trees(tasks_);
  for (TreeTask& task : tasks_) context_.collective.sum_records(std::span(&task.total, 1));
  policy_.start_round(policy_.needs_root_rows() ? read_rows(0) : std::vector<u32>(), tasks_.size());
}

GrowthPlan SerialTreeLearner::agreed_plan() const {
  GrowthPlan plan = growth_plan();
  for (const GrowthPlan& other : context_.collective.gather_items(std::vector{plan})) {
    plan = {std::min(plan.batch_width, other.batch_width),
            std::min(plan.histogram_slots, other.histogram_slots),
            std::max(plan.caution, other.caution)};
  }
  return plan;
}

std::vector<Tree> SerialTreeLearner::grow_trees(u64 first_index) {
  PhaseTimes& times = context_.times;
  times.measure("scale and sum gradients", [&] { prepare_tasks(first_index); });
  RoundGrowth growth(context_.config, context_.data, settings_, policy_, agreed_plan(), tasks_);
  std::vector<FoundSplit> found;
  while (times.measure("plan batches", [&] { return growth.plan_batch(batch_); })) {
    found.assign(batch_.searches.size(), {});
    times.measure("partition rows", [&] { partition_rows(batch_); });
    times.measure("build histograms", [&] { build_histograms(batch_); });
    times.measure("find splits", [&] { find_best_splits(batch_, found); });
    times.measure("record splits", [&] { growth.record(batch_, found); });
  }
  regions_ = growth.regions();
  std::vector<Tree> trees = growth.finish();
  for (size_t output = 0; output < trees.size(); ++output)
    cutoffs_[output] = cutoff_of(trees[output], context_.config.num_leaves);
  return trees;
}

LeafRows SerialTreeLearner::rows_by_leaf(const Tree& tree, size_t output) {
  const TreeUpdate update{&tree, 0};
  const RoutedForest forest(context_.data, {&update, 1});
  LeafRows leaves(tree.leaves.size());
  for (const RowRegion& region : regions_) {
    if (region.tree != output) continue;
    for (const u32 row : read_rows(region.node)) {
      leaves[find_leaf(forest.nodes.data(), forest.bitsets.data(), region.entry,
                       context_.data.bin_rows(), row)]
          .push_back(row);
    }
  }
  return leaves;
}

}  // namespace ramet
