#pragma once

#include "treelearner/constraints/feature_costs.h"
#include "treelearner/cpu/row_order.h"

namespace ramet {

// Which features with lazy costs each row has paid for.
class HostPaidRows {
 public:
  // See SerialTreeLearner::count_unpaid().
  std::vector<i64> count_unpaid(const Payments& payments, const Dataset& data, const Batch& batch,
                                const RowOrder& order);

 private:
  void catch_up(const Payments& payments, const Dataset& data);

  std::shared_ptr<const Payments> payments_;
  size_t paid_trees_ = 0;
  std::vector<u32> bits_;
};

}  // namespace ramet
