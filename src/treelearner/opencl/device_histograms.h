#pragma once

#include <optional>
#include <span>
#include <vector>

#include "treelearner/opencl/device_row_order.h"
#include "treelearner/opencl/histogram_shape.h"

namespace ramet {

// The launches that fill histograms of one shape.
class DeviceHistograms {
 public:
  DeviceHistograms(ocl::Queue& queue, const DeviceBins& blocks, const Layout& layout,
                   const HistogramShape& shape, const ocl::Buffer& pool);

  // Packs the columns that each tree uses into shorter records, where that saves strips.
  void start_trees(std::span<const TreeTask> trees);
  // Packed columns also lie together in a histogram.
  std::span<const HistogramShape::ColumnEntries> columns_of(size_t tree) const {
    return columns_[tree];
  }
  // Returns what must be cleared before launch().
  TaskList put_tasks(std::span<Batch* const> batches, std::span<const TreeTask> trees,
                     const DeviceRowOrder& order, ocl::Mailbox& mail);
  void launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail,
              const DeviceRowOrder& order, const OutputBuffers& pairs);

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
  size_t rows_per_chunk(const Pass& pass, std::span<Batch* const> batches) const;
  // Without its first group and its cursor, which depend on the other tasks.
  HistogramTask make_task(const Pass& pass, size_t block, const Batch& batch,
                          const HistogramJob& job, const TreeTask& tree_task, size_t chunk_rows,
                          const DeviceRowOrder& order) const;

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  const Layout& layout_;
  const HistogramShape& shape_;
  const ocl::Buffer& pool_;
  ocl::Mailbox lane_mail_;
  size_t trees_with_all_lanes_ = 0;  // if that is what the device has been told
  std::vector<std::vector<HistogramShape::ColumnEntries>> columns_;
  std::vector<Pass> passes_;
};

}  // namespace ramet
