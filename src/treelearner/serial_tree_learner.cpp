#include "treelearner/serial_tree_learner.h"

#include <algorithm>
#include <limits>

namespace ramet {

SerialTreeLearner::SerialTreeLearner(const LearnerContext& context)
    : context_(context), settings_(context.config, context.data) {}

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
  std::vector<GradientCensus> census = take_census();
  context_.collective.sum_records(std::span(census));
  tasks_.clear();
  for (u32 output = 0; output < census.size(); ++output) {
    const FixedScale scale{choose_scale(census[output].gradients),
                           choose_scale(census[output].hessians)};
    tasks_.push_back({output, first_index + output, scale, {}});
  }
  start_trees(tasks_);
  std::vector<Sums> totals;
  for (const TreeTask& task : tasks_) totals.push_back(task.total);
  context_.collective.sum_records(std::span(totals));
  for (size_t tree = 0; tree < tasks_.size(); ++tree) tasks_[tree].total = totals[tree];
}

std::vector<Tree> SerialTreeLearner::grow_trees(u64 first_index) {
  PhaseTimes& times = context_.times;
  times.measure("scale and sum gradients", [&] { prepare_tasks(first_index); });
  RoundGrowth growth(context_.config, context_.data, settings_, growth_plan(), tasks_);
  std::vector<FoundSplit> found;
  while (times.measure("plan batches", [&] { return growth.plan_batch(batch_); })) {
    found.assign(batch_.searches.size(), {});
    times.measure("partition rows", [&] { partition_rows(batch_); });
    times.measure("build histograms", [&] { build_histograms(batch_); });
    times.measure("find splits", [&] { find_best_splits(batch_, found); });
    times.measure("record splits", [&] { growth.record(batch_, found); });
  }
  regions_ = growth.regions();
  return growth.finish();
}

}  // namespace ramet
