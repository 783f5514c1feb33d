#pragma once

#include <map>
#include <optional>

#include "ocl/mailbox.h"
#include "treelearner/opencl/device_ranking.h"
#include "treelearner/opencl/device_row_order.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// The gradient pairs of each workspace on the device.
class DeviceGradients {
 public:
  DeviceGradients(ocl::Queue& queue, const DeviceBins& blocks, const DeviceRowOrder& order,
                  size_t outputs, size_t workspaces, size_t seats);

  OutputBuffers& pairs() { return pairs_; }
  // As trees see them: StoredPairs.
  const OutputBuffers& stored_pairs(bool is_quantized) const {
    return is_quantized ? levels_.value() : pairs_;
  }

  // Of each workspace, once compute() has had an objective whose leaves are percentiles.
  const OutputBuffers& residuals() const { return residuals_.value(); }

  // `scores` has those of all seats.
  void compute(std::span<const RoundMember> members, const OutputBuffers& scores);
  std::vector<i64> count_magnitudes(size_t member, const RowSet& rows);
  std::vector<Sums> sum_by_position(size_t member, size_t seat, FixedScale scale) {
    return rankings_[seat].value().sum_by_position(pairs_, member, scale, mail_);
  }
  // A rule for each tree.
  void round(std::span<const RoundMember> members, std::span<const RoundingRule> rules);

  std::vector<GradientCensus> take_census(std::span<const RoundMember> members);
  // Over the rows of each tree's root.
  void sum(std::span<const RoundMember> members, std::span<TreeTask> trees);

 private:
  // A task for each tree in each block. Returns where each block's are.
  template <typename MakeTask>
  std::vector<u32> put_tasks(size_t members, const MakeTask& make_task);

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  const DeviceRowOrder& order_;
  size_t outputs_;
  size_t workspaces_;
  OutputBuffers pairs_;
  ocl::Mailbox rules_mail_;
  ocl::Mailbox mail_;
  // For each output of each seat: its last scale, which seldom changes.
  std::vector<FixedScale> last_scales_;
  // For each tree: the census's total at that scale.
  std::vector<Sums> totals_at_last_scale_;
  // Made at first use.
  std::optional<OutputBuffers> levels_;
  std::optional<OutputBuffers> residuals_;
  std::vector<std::optional<DeviceRanking>> rankings_;  // for each seat
};

}  // namespace ramet
