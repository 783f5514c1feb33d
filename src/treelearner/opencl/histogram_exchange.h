#pragma once

#include "network/collective.h"
#include "treelearner/opencl/device_histograms.h"

namespace ramet {

// Adds up the histograms of a batch over all ranks, and leaves the sums on the device.
class HistogramExchange {
 public:
  HistogramExchange(ocl::Queue& queue, const Layout& layout, Collective& collective)
      : queue_(queue), layout_(layout), collective_(collective), run_mail_(queue) {}

  static constexpr size_t kLargestMessage = size_t{256} << 20;

  void start_trees(std::span<const TreeTask> trees, const DeviceHistograms& histograms);
  void add_other_ranks(const Batch& batch, std::span<const TreeTask> trees, const ocl::Buffer& pool,
                       u32 entries, ocl::Mailbox& mail);

 private:
  // The entries that a tree uses.
  struct TreeRuns {
    u32 runs_at;
    u32 runs;
    u32 items;
  };

  void sum_message(size_t words);

  ocl::Queue& queue_;
  const Layout& layout_;
  Collective& collective_;
  ocl::Mailbox run_mail_;
  std::vector<TreeRuns> trees_;
  ocl::Buffer on_device_;
  ocl::PinnedMemory on_host_;
};

}  // namespace ramet
