#pragma once

#include <map>
#include <optional>

#include "ocl/mailbox.h"
#include "treelearner/opencl/device_ranking.h"
#include "treelearner/opencl/device_row_order.h"
#include "treelearner/opencl/output_gradients.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// The gradient pairs of each workspace on the device.
class DeviceGradients {
 public:
  DeviceGradients(ocl::Queue& queue, const DeviceBins& blocks, const DeviceRowOrder& order,
                  size_t outputs, size_t channels, size_t workspaces, size_t seats);

  // Of the channels.
  OutputBuffers& pairs() { return pairs_; }
  // As trees see them: StoredPairs.
  const OutputBuffers& stored_pairs(bool is_quantized) const {
    return is_quantized ? levels_.value() : pairs_;
  }

  // Of the outputs of a member with that grower: the channels' own, unless its leaves are vectors.
  OutputBuffers& all_output_pairs(const TreeGrower& grower);
  // The same for one block. They last until another block's are asked for.
  const ocl::Buffer& output_pairs(const TreeGrower& grower, size_t block);
  const OutputBuffers& residuals() const { return output_gradients_.residuals(); }

  // `scores` has those of all seats.
  void compute(std::span<const RoundMember> members, const OutputBuffers& scores);
  std::vector<i64> count_magnitudes(size_t member, const RowSet& rows);
  std::vector<Sums> sum_by_position(size_t member, size_t seat, FixedScale scale) {
    return rankings_[seat].value().sum_by_position(pairs_, member, scale, mail_);
  }
  // A rule for each tree.
  void round(std::span<const RoundMember> members, std::span<const RoundingRule> rules);

  // See SerialTreeLearner.
  std::vector<GradientCensus> fill_channels(std::span<const RoundMember> members,
                                            std::span<const ChannelTerm> terms);
  std::vector<GradientCensus> take_census(std::span<const RoundMember> members);
  // Over the rows of each tree's root.
  void sum(std::span<const RoundMember> members, std::span<TreeTask> trees);

 private:
  // Starts a message with `each` tasks for each member in each block. Returns where each block's
  // are.
  template <typename MakeTask>
  std::vector<u32> put_tasks(size_t members, size_t each, const MakeTask& make_task);
  // Ends that message, and runs its `count` tasks on each block's pairs.
  std::vector<GradientCensus> run_census(std::span<const u32> tasks_at, size_t count,
                                         FunctionRef<const ocl::Buffer*(size_t block)> pairs_of);

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  const DeviceRowOrder& order_;
  size_t outputs_;
  size_t channels_;
  size_t workspaces_;
  OutputBuffers pairs_;
  OutputGradients output_gradients_;
  ocl::Mailbox mail_;
  // For each channel of each seat: its last scale, which seldom changes.
  std::vector<FixedScale> last_scales_;
  // For each tree: the census's total at that scale.
  std::vector<Sums> totals_at_last_scale_;
  // Made at first use.
  std::optional<OutputBuffers> levels_;
  std::optional<OutputBuffers> output_pairs_;
  std::vector<std::optional<DeviceRanking>> rankings_;  // for each seat
};

}  // namespace ramet
