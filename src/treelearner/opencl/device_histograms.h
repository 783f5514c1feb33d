#pragma once

#include <span>
#include <vector>

#include "treelearner/cpu/host_histograms.h"
#include "treelearner/opencl/device_row_order.h"
#include "treelearner/opencl/histogram_shape.h"

namespace ramet {

// The pool of histograms on the device, and the launches that fill it.
class DeviceHistograms {
 public:
  // With `is_scratch`, a batch's histograms go to the first slots, for the host to fetch.
  DeviceHistograms(ocl::Queue& queue, const RowBlocks& blocks, const Layout& layout,
                   const HistogramShape& shape, size_t slots, bool is_scratch);

  const ocl::Buffer& pool() const { return pool_; }

  // Returns what must be cleared before launch().
  TaskList put_tasks(const Batch& batch, std::span<const TreeTask> trees,
                     const DeviceRowOrder& order, ocl::Mailbox& mail);
  void launch(const ocl::Mailbox& mail, const DeviceRowOrder& order, const OutputBuffers& pairs);
  void fetch(const Batch& batch, HostHistograms& host);

 private:
  // The launches for one part of the histogram: a column group, or the sparse values.
  struct Pass {
    ocl::Kernel kernel;
    ocl::Buffer strips;
    u32 strip_count;  // 0 for the sparse values
    u32 first_entry;
    u32 entries;
    std::vector<TaskList> tasks;  // for each block
  };

  size_t rows_per_chunk(const Pass& pass, const Batch& batch) const;

  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  const Layout& layout_;
  const HistogramShape& shape_;
  bool is_scratch_;
  ocl::Buffer pool_;
  std::vector<Pass> passes_;
  HostBuffer<u8> fetched_;
};

}  // namespace ramet
