#pragma once

#include <vector>

#include "objective/ranking_objective.h"
#include "treelearner/opencl/output_buffers.h"

namespace ramet {

// The gradients of the ranking objectives, on the device.
class DeviceRanking {
 public:
  DeviceRanking(ocl::Queue& queue, const DeviceBins& blocks, const Dataset& data,
                std::shared_ptr<const Objective> objective);

  // At most.
  static constexpr size_t kBytesPerRow =
      sizeof(Lambdas) + sizeof(Document) + sizeof(i32) + 2 * sizeof(double);

  bool is_for(const Objective& objective) const { return &objective == objective_.get(); }
  // From one output of `scores` to one of `pairs`.
  void compute(size_t round, const OutputBuffers& scores, size_t score_output,
               const OutputBuffers& pairs, size_t pair_output);

 private:
  struct BlockBuffers {
    ocl::Buffer inverse_ideals;
    ocl::Buffer ranked;
    ocl::Buffer lambdas;
    ocl::Buffer positions;
    ocl::Buffer biased_scores;
  };

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  u64 first_row_;
  std::shared_ptr<const Objective> objective_;
  const RankingObjective& ranking_;
  ocl::Kernel rank_documents_;
  ocl::Kernel sum_lambdas_;
  ocl::Kernel sum_xendcg_;
  ocl::Kernel store_lambdas_;
  ocl::Kernel add_position_biases_;
  ocl::Buffer gains_;
  std::vector<BlockBuffers> buffers_;
};

}  // namespace ramet
