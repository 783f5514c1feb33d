#include "treelearner/opencl/device_gradients.h"

#include <fmt/core.h>

#include <utility>

#include "ocl/kernels/rule_tasks.h"
#include "treelearner/opencl/histogram_shape.h"

namespace ramet {

DeviceGradients::DeviceGradients(ocl::Queue& queue, const DeviceBins& blocks,
                                 const DeviceRowOrder& order, size_t outputs, size_t workspaces,
                                 size_t seats)
    : queue_(queue),
      blocks_(blocks),
      order_(order),
      outputs_(outputs),
      workspaces_(workspaces),
      pairs_(queue, blocks, workspaces * outputs, sizeof(GradientPair)),
      rules_mail_(queue),
      mail_(queue),
      last_scales_(seats * outputs),
      rankings_(seats) {}

void DeviceGradients::compute(std::span<const RoundMember> members, const OutputBuffers& scores) {
  const Objective& first = *members[0].grower->objective();
  if (first.ranking() != nullptr) {
    for (size_t member = 0; member < members.size(); ++member) {
      const auto& [grower, seat, round] = members[member];
      std::optional<DeviceRanking>& ranking = rankings_[seat];
      if (!ranking || !ranking->is_for(*grower->objective()))
        ranking.emplace(queue_, blocks_, grower->data(), grower->objective());
      ranking->compute(round, scores, seat, pairs_, member);
    }
    return;
  }
  const bool keeps_residuals = first.percentile() != nullptr;
  if (keeps_residuals && !residuals_)
    residuals_.emplace(queue_, blocks_, workspaces_, sizeof(Residual));
  rules_mail_.clear();
  std::vector<GradientTask> tasks;
  for (const RoundMember& member : members) {
    const Objective& objective = *member.grower->objective();
    tasks.push_back({objective.rule(), static_cast<u32>(member.seat * outputs_),
                     rules_mail_.put(objective.class_weights())});
  }
  const u32 tasks_at = rules_mail_.put(tasks);
  rules_mail_.send_if_changed();
  const ocl::Kernel kernel = queue_.kernel("gradients.cl", "compute_gradients",
                                           fmt::format("-DOBJECTIVE={}", first.rule().kind));
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    const u32 groups = ceil_div(block.rows, kernel.group_size);
    queue_.run(kernel, groups * tasks.size(), rules_mail_.buffer(), tasks_at, groups, scores[index],
               block.labels, block.weights, block.rows, pairs_[index],
               keeps_residuals ? residuals()[index] : ocl::Buffer());
  }
}

std::vector<i64> DeviceGradients::count_magnitudes(size_t member, const RowSet& rows) {
  const ocl::Kernel kernel = queue_.kernel("sampling.cl", "count_magnitudes");
  mail_.clear();
  const u32 counts = mail_.put_zeros(kMagnitudeBuckets * sizeof(i64));
  mail_.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    queue_.run(kernel, groups_to_reduce(queue_, blocks_[index].rows), mail_.buffer(), counts,
               order_.member_rows(index, rows, member), pairs_[index], order_.buffer(index),
               blocks_[index].rows, static_cast<u32>(outputs_));
  }
  mail_.receive(counts);
  return {mail_.at<i64>(counts), mail_.at<i64>(counts) + kMagnitudeBuckets};
}

template <typename MakeTask>
std::vector<u32> DeviceGradients::put_tasks(size_t members, const MakeTask& make_task) {
  mail_.clear();
  std::vector<u32> offsets;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    std::vector<decltype(make_task(0, 0, 0))> tasks;
    tasks.reserve(members * outputs_);
    for (size_t tree = 0; tree < members * outputs_; ++tree)
      tasks.push_back(make_task(block, tree / outputs_, tree % outputs_));
    offsets.push_back(mail_.put(tasks));
  }
  return offsets;
}

void DeviceGradients::round(std::span<const RoundMember> members,
                            std::span<const RoundingRule> rules) {
  if (!levels_) levels_.emplace(queue_, blocks_, workspaces_ * outputs_, 2);
  const std::vector<u32> tasks_at = put_tasks(members.size(), [&](size_t block, size_t member,
                                                                  size_t output) {
    return RoundingTask{rules[member * outputs_ + output],
                        order_.member_rows(block, members[member].grower->rows(), member, output)};
  });
  mail_.send();
  const ocl::Kernel kernel = queue_.kernel("sampling.cl", "round_gradients");
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = ceil_div(blocks_[index].rows, kernel.group_size);
    queue_.run(kernel, groups * rules.size(), mail_.buffer(), tasks_at[index], groups,
               pairs_[index], order_.buffer(index), (*levels_)[index]);
  }
}

std::vector<GradientCensus> DeviceGradients::take_census(std::span<const RoundMember> members) {
  const size_t trees = members.size() * outputs_;
  const std::vector<u32> tasks_at =
      put_tasks(members.size(), [&](size_t block, size_t member, size_t output) {
        const MemberRows source =
            order_.member_rows(block, members[member].grower->rows(), member, output);
        return TotalTask{source.rows, source.first_pair,
                         last_scales_[members[member].seat * outputs_ + output]};
      });
  const u32 counts = mail_.put_zeros(trees * sizeof(GradientCensus));
  const u32 totals = mail_.put_zeros(trees * sizeof(Sums));
  mail_.send();
  const ocl::Kernel kernel =
      queue_.kernel("gradient_totals.cl", "take_census", pair_defines(false));
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = groups_to_reduce(queue_, blocks_[index].rows, trees);
    queue_.run(kernel, groups * trees, mail_.buffer(), tasks_at[index], counts, totals,
               pairs_[index], order_.buffer(index), groups);
  }
  mail_.receive(counts);
  totals_at_last_scale_.assign(mail_.at<Sums>(totals), mail_.at<Sums>(totals) + trees);
  return {mail_.at<GradientCensus>(counts), mail_.at<GradientCensus>(counts) + trees};
}

void DeviceGradients::sum(std::span<const RoundMember> members, std::span<TreeTask> trees) {
  const bool is_quantized = members[0].grower->settings().gradient_levels > 0;
  std::vector<bool> is_known;
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    TreeTask& task = trees[tree];
    const size_t member = tree / outputs_;
    const FixedScale last =
        std::exchange(last_scales_[members[member].seat * outputs_ + task.output], task.scale);
    is_known.push_back(!is_quantized && !order_.is_sampled(member) &&
                       last.gradient == task.scale.gradient && last.hessian == task.scale.hessian);
    task.total = totals_at_last_scale_[tree];
  }
  if (std::ranges::count(is_known, false) == 0) return;

  const std::vector<u32> tasks_at =
      put_tasks(members.size(), [&](size_t block, size_t member, size_t output) {
        const size_t tree = member * outputs_ + output;
        return TotalTask{is_known[tree] ? RowRange{} : order_.rows_of(block, member, output),
                         u64{tree} * blocks_[block].rows, trees[tree].scale};
      });
  const u32 totals = mail_.put_zeros(trees.size() * sizeof(Sums));
  mail_.send();
  const ocl::Kernel kernel =
      queue_.kernel("gradient_totals.cl", "sum_gradients", pair_defines(is_quantized));
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = groups_to_reduce(queue_, blocks_[index].rows, trees.size());
    queue_.run(kernel, groups * trees.size(), mail_.buffer(), tasks_at[index], totals,
               stored_pairs(is_quantized)[index], order_.buffer(index), groups);
  }
  mail_.receive(totals);
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    if (!is_known[tree]) trees[tree].total = mail_.at<Sums>(totals)[tree];
  }
}

}  // namespace ramet
