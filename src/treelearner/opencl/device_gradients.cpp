#include "treelearner/opencl/device_gradients.h"

#include <fmt/core.h>

#include <utility>

namespace ramet {

DeviceGradients::DeviceGradients(ocl::Queue& queue, const RowBlocks& blocks, const Dataset& data,
                                 const Objective& objective, const std::string& pair_defines)
    : queue_(queue),
      blocks_(blocks),
      data_(data),
      objective_(objective),
      pairs_(queue, blocks, objective.outputs(), sizeof(GradientPair)),
      mail_(queue),
      take_census_(queue.kernel("gradient_totals.cl", "take_census", pair_defines)),
      sum_gradients_(queue.kernel("gradient_totals.cl", "sum_gradients", pair_defines)),
      guesses_(objective.outputs()) {}

void DeviceGradients::compute(size_t round, const OutputBuffers& scores) {
  if (objective_.ranking() != nullptr) {
    if (!ranking_) ranking_.emplace(queue_, blocks_, data_, *objective_.ranking());
    return ranking_->compute(round, scores, pairs_);
  }
  const GradientRule& rule = objective_.rule();
  if (!compute_gradients_) {
    compute_gradients_ = queue_.kernel("gradients.cl", "compute_gradients",
                                       fmt::format("-DOBJECTIVE={}", rule.kind));
    class_weights_ = queue_.upload(objective_.class_weights());
  }
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    queue_.run(*compute_gradients_, ceil_div(block.rows, compute_gradients_->group_size), rule,
               class_weights_, scores[index], block.labels, block.weights, block.rows,
               pairs_[index]);
  }
}

std::vector<i64> DeviceGradients::count_magnitudes() {
  if (!count_magnitudes_) count_magnitudes_ = queue_.kernel("sampling.cl", "count_magnitudes", "");
  mail_.clear();
  const u32 counts = mail_.put_zeros(kMagnitudeBuckets * sizeof(i64));
  mail_.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    queue_.run(*count_magnitudes_, groups_to_reduce(queue_, blocks_[index].rows), mail_.buffer(),
               counts, pairs_[index], blocks_[index].rows, static_cast<u32>(objective_.outputs()));
  }
  mail_.receive(counts);
  return {mail_.at<i64>(counts), mail_.at<i64>(counts) + kMagnitudeBuckets};
}

void DeviceGradients::round(std::span<const RoundingRule> rules) {
  if (!levels_) {
    levels_.emplace(queue_, blocks_, rules.size(), 2);
    round_gradients_ = queue_.kernel("sampling.cl", "round_gradients", "");
  }
  mail_.clear();
  const u32 rules_at = mail_.put(rules);
  mail_.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    queue_.run(*round_gradients_, ceil_div(block.rows, round_gradients_->group_size),
               mail_.buffer(), rules_at, static_cast<u32>(rules.size()),
               u64{data_.first_row + block.first_row}, block.rows, pairs_[index],
               (*levels_)[index]);
  }
}

std::vector<GradientCensus> DeviceGradients::take_census() {
  const size_t outputs = objective_.outputs();
  mail_.clear();
  const u32 guesses = mail_.put(guesses_);
  const u32 counts = mail_.put_zeros(outputs * sizeof(GradientCensus));
  const u32 totals = mail_.put_zeros(outputs * sizeof(Sums));
  mail_.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = groups_to_reduce(queue_, blocks_[index].rows, outputs);
    queue_.run(take_census_, groups * outputs, mail_.buffer(), guesses, counts, totals,
               pairs_[index], blocks_[index].rows, groups);
  }
  mail_.receive(counts);
  guessed_totals_.assign(mail_.at<Sums>(totals), mail_.at<Sums>(totals) + outputs);
  return {mail_.at<GradientCensus>(counts), mail_.at<GradientCensus>(counts) + outputs};
}

void DeviceGradients::sum(std::span<TreeTask> tasks, const DeviceRowOrder& order) {
  bool is_known = order.has_all_rows() && !levels_;
  for (TreeTask& task : tasks) {
    const FixedScale guess = std::exchange(guesses_[task.output], task.scale);
    is_known &= guess.gradient == task.scale.gradient && guess.hessian == task.scale.hessian;
    task.total = guessed_totals_[task.output];
  }
  if (is_known) return;
  mail_.clear();
  std::vector<u32> offsets;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    std::vector<TotalTask> totals;
    for (size_t tree = 0; tree < tasks.size(); ++tree) {
      totals.push_back({order.rows_of(index, tree), u64{tasks[tree].output} * blocks_[index].rows,
                        tasks[tree].scale});
    }
    offsets.push_back(mail_.put(totals));
  }
  const u32 totals = mail_.put_zeros(tasks.size() * sizeof(Sums));
  mail_.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = groups_to_reduce(queue_, blocks_[index].rows, tasks.size());
    queue_.run(sum_gradients_, groups * tasks.size(), mail_.buffer(), offsets[index], totals,
               stored_pairs()[index], order.buffer(index), groups);
  }
  mail_.receive(totals);
  for (size_t tree = 0; tree < tasks.size(); ++tree)
    tasks[tree].total = mail_.at<Sums>(totals)[tree];
}

}  // namespace ramet
