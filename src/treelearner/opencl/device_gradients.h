#pragma once

#include <optional>

#include "objective/objective.h"
#include "ocl/mailbox.h"
#include "treelearner/batch.h"
#include "treelearner/fixed_scale.h"
#include "treelearner/opencl/device_row_order.h"

namespace ramet {

// The training rows' gradient pairs on the device.
class DeviceGradients {
 public:
  DeviceGradients(ocl::Queue& queue, const RowBlocks& blocks, const Objective& objective);

  const OutputBuffers& pairs() const { return pairs_; }

  void compute(const OutputBuffers& scores);
  void write(std::span<const GradientPair> pairs) { pairs_.write(std::as_bytes(pairs)); }

  std::vector<GradientCensus> take_census();
  // Over the rows of each tree's root.
  void sum(std::span<TreeTask> tasks, const DeviceRowOrder& order);

 private:
  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  const Objective& objective_;
  OutputBuffers pairs_;
  ocl::Mailbox mail_;
  ocl::Kernel count_exponents_;
  ocl::Kernel sum_gradients_;
  // Made at first use, since they need fp64.
  std::optional<ocl::Kernel> compute_gradients_;
  ocl::Buffer class_weights_;
};

}  // namespace ramet
