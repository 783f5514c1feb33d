#pragma once

#include <optional>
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

  // Packs the columns that each tree uses into shorter records, where that saves strips.
  void start_trees(std::span<const TreeTask> trees);
  // Packed columns also lie together in a histogram.
  std::span<const HistogramShape::ColumnEntries> columns_of(size_t tree) const {
    return columns_[tree];
  }
  // Returns what must be cleared before launch().
  TaskList put_tasks(const Batch& batch, std::span<const TreeTask> trees,
                     const DeviceRowOrder& order, ocl::Mailbox& mail);
  void launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail,
              const DeviceRowOrder& order, const OutputBuffers& pairs);
  void fetch(const Batch& batch, HostHistograms& host);

 private:
  // The launches for one part of the histogram: a column group, or the sparse values.
  struct Pass {
    ocl::Kernel kernel;
    const HistogramShape::Part* part;  // null for the sparse values
    u32 first_entry;
    u32 entries;
    std::optional<ocl::Kernel> select_columns{};
    // Of the current trees.
    u32 strip_count = 1;
    u32 packed_words = 0;  // in a packed record; 0 if the dataset's own are read
    std::vector<u32> lanes_at{};
    // For each block.
    std::vector<ocl::Buffer> packed{};
    std::vector<TaskList> tasks{};
  };

  void choose_lanes(Pass& pass, std::span<const std::vector<bool>> columns);
  void pack_records(Pass& pass);
  size_t rows_per_chunk(const Pass& pass, const Batch& batch) const;

  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  const Layout& layout_;
  const HistogramShape& shape_;
  bool is_scratch_;
  ocl::Buffer pool_;
  ocl::Mailbox lane_mail_;
  bool has_all_lanes_ = false;
  std::vector<std::vector<HistogramShape::ColumnEntries>> columns_;
  std::vector<Pass> passes_;
  ocl::PinnedMemory fetched_;
};

}  // namespace ramet
