#pragma once

#include <optional>

#include "objective/objective.h"
#include "ocl/mailbox.h"
#include "treelearner/batch.h"
#include "treelearner/fixed_scale.h"
#include "treelearner/opencl/device_ranking.h"
#include "treelearner/opencl/device_row_order.h"

namespace ramet {

// The training rows' gradient pairs on the device.
class DeviceGradients {
 public:
  DeviceGradients(ocl::Queue& queue, const RowBlocks& blocks, const Dataset& data,
                  const Objective& objective, const std::string& pair_defines);

  const OutputBuffers& pairs() const { return pairs_; }
  // As trees see them: StoredPairs.
  const OutputBuffers& stored_pairs() const { return levels_ ? *levels_ : pairs_; }

  void compute(size_t round, const OutputBuffers& scores);
  std::vector<i64> count_magnitudes();
  void round(std::span<const RoundingRule> rules);
  void write(std::span<const GradientPair> pairs) { pairs_.write(std::as_bytes(pairs)); }

  std::vector<GradientCensus> take_census();
  // Over the rows of each tree's root.
  void sum(std::span<TreeTask> tasks, const DeviceRowOrder& order);

 private:
  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  const Dataset& data_;
  const Objective& objective_;
  OutputBuffers pairs_;
  ocl::Mailbox mail_;
  ocl::Kernel take_census_;
  ocl::Kernel sum_gradients_;
  // For each output: its last scale, which seldom changes, and the census's total at that scale.
  std::vector<FixedScale> guesses_;
  std::vector<Sums> guessed_totals_;
  // Made at first use.
  std::optional<OutputBuffers> levels_;
  std::optional<ocl::Kernel> round_gradients_;
  std::optional<ocl::Kernel> count_magnitudes_;
  std::optional<DeviceRanking> ranking_;
  std::optional<ocl::Kernel> compute_gradients_;
  ocl::Buffer class_weights_;
};

}  // namespace ramet
