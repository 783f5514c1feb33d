#pragma once

#include "treelearner/histogram_message.h"
#include "treelearner/opencl/device_histograms.h"

namespace ramet {

// Adds up the histograms of a batch over all ranks, and leaves the sums on the device.
class HistogramExchange {
 public:
  HistogramExchange(ocl::Queue& queue, const Layout& layout, Collective& collective)
      : queue_(queue), layout_(layout), collective_(collective), run_mail_(queue), mail_(queue) {}

  static constexpr size_t kLargestMessage = size_t{256} << 20;

  void start_trees(std::span<const TreeTask> trees, const DeviceHistograms& histograms);
  // Queues the packing of the batch's histograms, and the copy of the first piece to the host.
  void start(const Batch& batch, std::span<const TreeTask> trees, const ocl::Buffer& pool,
             u32 entries);
  // Once the queue has finished that.
  void finish(const ocl::Buffer& pool, u32 entries);

  // Under FeatureScreening, this takes the place of all three.
  std::span<const i64> pack_features(std::span<const FeatureJob> jobs, size_t words,
                                     const DeviceHistograms& histograms, const ocl::Buffer& pool,
                                     u32 entries);

 private:
  // The entries that a tree uses.
  struct TreeRuns {
    u32 runs_at;
    u32 runs;
    u32 items;
  };

  // Makes room for a message, and sends the tasks that pack it.
  void prepare(std::span<const ExchangeTask> tasks, u32 groups, size_t words);
  void copy(const ocl::Buffer& runs, const ocl::Buffer& pool, u32 entries, bool is_return);
  std::span<i64> piece_at(size_t first) const;
  void start_fetch(size_t first);

  ocl::Queue& queue_;
  const Layout& layout_;
  Collective& collective_;
  ocl::Mailbox run_mail_;
  std::vector<TreeRuns> trees_;
  ocl::Buffer on_device_;
  ocl::PinnedMemory on_host_;

  // Of the current message.
  ocl::Mailbox mail_;
  TaskList tasks_;
  std::span<i64> message_;
};

}  // namespace ramet
