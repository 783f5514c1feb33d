#pragma once

#include "treelearner/constraints/feature_costs.h"
#include "treelearner/opencl/device_row_order.h"

namespace ramet {

// Which features with lazy costs each row has paid for, in one member's model.
class DevicePaidRows {
 public:
  DevicePaidRows(ocl::Queue& queue, const DeviceBins& blocks, const Payments& payments);

  bool is_for(const Payments& payments) const { return payments_.get() == &payments; }

  // See SerialTreeLearner::count_unpaid().
  std::vector<i64> count_unpaid(const Batch& batch, const DeviceRowOrder& order,
                                ocl::Mailbox& mail);

 private:
  void catch_up(ocl::Mailbox& mail);

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  std::shared_ptr<const Payments> payments_;
  u32 words_;
  size_t paid_trees_ = 0;
  std::vector<ocl::Buffer> bits_;  // for each block
};

}  // namespace ramet
