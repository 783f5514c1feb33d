#pragma once

#include <vector>

#include "objective/ranking_objective.h"
#include "treelearner/opencl/device_rows.h"

namespace ramet {

// The gradients of the ranking objectives, on the device.
class DeviceRanking {
 public:
  DeviceRanking(ocl::Queue& queue, const RowBlocks& blocks, const Dataset& data,
                const RankingObjective& ranking);

  // At most.
  static constexpr size_t kBytesPerRow =
      sizeof(Lambdas) + sizeof(Document) + sizeof(i32) + 2 * sizeof(double);

  void compute(size_t round, const OutputBuffers& scores, const OutputBuffers& pairs);

 private:
  struct BlockBuffers {
    ocl::Buffer inverse_ideals;
    ocl::Buffer ranked;
    ocl::Buffer lambdas;
    ocl::Buffer positions;
    ocl::Buffer biased_scores;
  };

  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  u64 first_row_;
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
