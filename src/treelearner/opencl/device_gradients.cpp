#include "treelearner/opencl/device_gradients.h"

#include <fmt/core.h>

#include <utility>

#include "objective/risk_sets.h"
#include "ocl/kernels/rule_tasks.h"
#include "treelearner/opencl/histogram_shape.h"

namespace ramet {

DeviceGradients::DeviceGradients(ocl::Queue& queue, const DeviceBins& blocks,
                                 const DeviceRowOrder& order, size_t outputs, size_t channels,
                                 size_t workspaces, size_t seats)
    : queue_(queue),
      blocks_(blocks),
      order_(order),
      outputs_(outputs),
      channels_(channels),
      workspaces_(workspaces),
      pairs_(queue, blocks, workspaces * channels, sizeof(GradientPair)),
      output_gradients_(queue, blocks, outputs, workspaces),
      mail_(queue),
      last_scales_(seats * channels),
      rankings_(seats) {}

OutputBuffers& DeviceGradients::all_output_pairs(const TreeGrower& grower) {
  if (!grower.has_vector_leaves()) return pairs_;
  if (!output_pairs_)
    output_pairs_.emplace(queue_, blocks_, workspaces_ * outputs_, sizeof(GradientPair));
  return *output_pairs_;
}

const ocl::Buffer& DeviceGradients::output_pairs(const TreeGrower& grower, size_t block) {
  return holds_one_block_of_pairs(grower) ? output_gradients_.held_pairs(block)
                                          : all_output_pairs(grower)[block];
}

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
  if (first.risk_sets() != nullptr) {
    // Risk sets span all rows of all ranks, so the host sums them.
    std::vector<double> own(blocks_.rows());
    std::vector<GradientPair> pairs(own.size());
    for (size_t member = 0; member < members.size(); ++member) {
      scores.read(members[member].seat, std::as_writable_bytes(std::span(own)));
      members[member].grower->objective()->risk_sets()->compute_gradients(own, pairs);
      pairs_.write(member, std::as_bytes(std::span(pairs)));
    }
    return;
  }
  output_gradients_.start_round(members, scores);
  const TreeGrower& grower = *members[0].grower;
  for (size_t block = 0; !holds_one_block_of_pairs(grower) && block < blocks_.size(); ++block)
    output_gradients_.compute(block, all_output_pairs(grower)[block]);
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
std::vector<u32> DeviceGradients::put_tasks(size_t members, size_t each,
                                            const MakeTask& make_task) {
  mail_.clear();
  std::vector<u32> offsets;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    std::vector<decltype(make_task(0, 0, 0))> tasks;
    tasks.reserve(members * each);
    for (size_t task = 0; task < members * each; ++task)
      tasks.push_back(make_task(block, task / each, task % each));
    offsets.push_back(mail_.put(tasks));
  }
  return offsets;
}

void DeviceGradients::round(std::span<const RoundMember> members,
                            std::span<const RoundingRule> rules) {
  if (!levels_) levels_.emplace(queue_, blocks_, workspaces_ * channels_, 2);
  const std::vector<u32> tasks_at =
      put_tasks(members.size(), channels_, [&](size_t block, size_t member, size_t channel) {
        return RoundingTask{
            rules[member * channels_ + channel],
            order_.member_rows(block, members[member].grower->rows(), member, channel)};
      });
  mail_.send();
  const ocl::Kernel kernel = queue_.kernel("sampling.cl", "round_gradients");
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = ceil_div(blocks_[index].rows, kernel.group_size);
    queue_.run(kernel, groups * rules.size(), mail_.buffer(), tasks_at[index], groups,
               pairs_[index], order_.buffer(index), (*levels_)[index]);
  }
}

std::vector<GradientCensus> DeviceGradients::run_census(
    std::span<const u32> tasks_at, size_t count,
    FunctionRef<const ocl::Buffer*(size_t block)> pairs_of) {
  const u32 counts = mail_.put_zeros(count * sizeof(GradientCensus));
  const u32 totals = mail_.put_zeros(count * sizeof(Sums));
  mail_.send();
  const ocl::Kernel kernel =
      queue_.kernel("gradient_totals.cl", "take_census", pair_defines(false));
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = groups_to_reduce(queue_, blocks_[index].rows, count);
    queue_.run(kernel, groups * count, mail_.buffer(), tasks_at[index], counts, totals,
               *pairs_of(index), order_.buffer(index), groups);
  }
  mail_.receive(counts);
  totals_at_last_scale_.assign(mail_.at<Sums>(totals), mail_.at<Sums>(totals) + count);
  return {mail_.at<GradientCensus>(counts), mail_.at<GradientCensus>(counts) + count};
}

std::vector<GradientCensus> DeviceGradients::fill_channels(std::span<const RoundMember> members,
                                                           std::span<const ChannelTerm> terms) {
  const std::vector<u32> tasks_at =
      put_tasks(members.size(), outputs_, [&](size_t block, size_t member, size_t output) {
        return TotalTask{order_.range_of(block, members[member].grower->rows()),
                         u64{member * outputs_ + output} * blocks_[block].rows,
                         {}};
      });
  const u32 terms_at = mail_.put(terms);
  const ocl::Kernel kernel = queue_.kernel("channels.cl", "build_channels");
  return run_census(tasks_at, terms.size(), [&](size_t block) {
    const ocl::Buffer& pairs = output_pairs(*members[0].grower, block);
    const u32 groups = ceil_div(blocks_[block].rows, kernel.group_size);
    queue_.run(kernel, groups * members.size() * channels_, mail_.buffer(), terms_at, groups,
               static_cast<u32>(outputs_), static_cast<u32>(channels_), blocks_[block].rows, pairs,
               pairs_[block]);
    return &pairs;
  });
}

std::vector<GradientCensus> DeviceGradients::take_census(std::span<const RoundMember> members) {
  const std::vector<u32> tasks_at =
      put_tasks(members.size(), channels_, [&](size_t block, size_t member, size_t channel) {
        const MemberRows source =
            order_.member_rows(block, members[member].grower->rows(), member, channel);
        return TotalTask{source.rows, source.first_pair,
                         last_scales_[members[member].seat * channels_ + channel]};
      });
  return run_census(tasks_at, members.size() * channels_,
                    [&](size_t block) { return &pairs_[block]; });
}

void DeviceGradients::sum(std::span<const RoundMember> members, std::span<TreeTask> trees) {
  const bool is_quantized = members[0].grower->settings().gradient_levels > 0;
  std::vector<bool> is_known;
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    TreeTask& task = trees[tree];
    const size_t member = tree / channels_;
    const FixedScale last =
        std::exchange(last_scales_[members[member].seat * channels_ + task.channel], task.scale);
    is_known.push_back(!is_quantized && !order_.is_sampled(member) &&
                       last.gradient == task.scale.gradient && last.hessian == task.scale.hessian);
    task.total = totals_at_last_scale_[tree];
  }
  if (std::ranges::count(is_known, false) == 0) return;

  const std::vector<u32> tasks_at =
      put_tasks(members.size(), channels_, [&](size_t block, size_t member, size_t channel) {
        const size_t tree = member * channels_ + channel;
        return TotalTask{is_known[tree] ? RowRange{} : order_.rows_of(block, member, channel),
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
