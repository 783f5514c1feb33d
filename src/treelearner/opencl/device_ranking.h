#pragma once

#include <vector>

#include "objective/ranking_objective.h"
#include "ocl/mailbox.h"
#include "treelearner/opencl/output_buffers.h"

namespace ramet {

// The gradients of the ranking objectives, on the device.
class DeviceRanking {
 public:
  DeviceRanking(ocl::Queue& queue, const DeviceBins& blocks, const Dataset& data,
                std::shared_ptr<const Objective> objective);

  // At most.
  static constexpr size_t kBytesPerRow =
      sizeof(Lambdas) + sizeof(Document) + 2 * sizeof(u32) + 3 * sizeof(double);

  bool is_for(const Objective& objective) const { return &objective == objective_.get(); }
  // From one output of `scores` to one of `pairs`.
  void compute(size_t round, const OutputBuffers& scores, size_t score_output,
               const OutputBuffers& pairs, size_t pair_output);
  std::vector<Sums> sum_by_position(const OutputBuffers& pairs, size_t pair_output,
                                    FixedScale scale, ocl::Mailbox& mail);

 private:
  struct BlockBuffers {
    ocl::Buffer inverse_ideals;
    ocl::Buffer ranked;
    ocl::Buffer lambdas;
    ocl::Buffer normalizers;
    ocl::Buffer positions;
    ocl::Buffer biased_scores;
    ocl::Buffer rows_by_position;
    std::vector<u32> position_starts;  // in that list
  };

  void upload_positions(std::span<const i32> positions, BlockBuffers& buffers);
  ocl::Kernel kernel(std::string_view name) { return queue_.kernel("lambdarank.cl", name); }

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  u64 first_row_;
  std::shared_ptr<const Objective> objective_;
  const RankingObjective& ranking_;
  ocl::Buffer gains_;
  std::vector<BlockBuffers> buffers_;
};

}  // namespace ramet
