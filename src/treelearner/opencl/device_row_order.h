#pragma once

#include <optional>
#include <vector>

#include "math/row_sampling.h"
#include "ocl/kernels/tasks.h"
#include "ocl/mailbox.h"
#include "treelearner/batch.h"
#include "treelearner/opencl/device_rows.h"

namespace ramet {

// Tasks in a mailbox, and the work-groups that they need.
struct TaskList {
  u32 offset = 0;
  u32 count = 0;
  u32 groups = 0;
};

// Which rows of each block each node has. A tree has two lists in a block's buffer, and a partition
// copies a node's range from one to the other. The last list has the sampled rows.
class DeviceRowOrder {
 public:
  DeviceRowOrder(ocl::Queue& queue, const RowBlocks& blocks, size_t trees);

  static size_t bytes_per_row(size_t trees) { return (2 * trees + 1) * sizeof(u32); }

  const ocl::Buffer& buffer(size_t block) const { return buffers_[block]; }
  RowRange rows_of(size_t block, size_t node) const { return ranges_[block][node]; }
  // Where a partition puts its children's rows.
  RowRange target_of(size_t block, const PartitionJob& job) const;

  // Roots have only the sampled rows from now on. `first_row` is the dataset's.
  void sample(const SampleRule& rule, u64 first_row, const OutputBuffers& pairs,
              ocl::Mailbox& mail);
  bool has_all_rows() const { return !sample_rows_; }
  void start_trees();
  std::vector<u32> read_rows(size_t node);

  // A batch's partitions go through these in order.
  void put_tasks(const Batch& batch, ocl::Mailbox& mail);
  u32 put_cursors(const Batch& batch, ocl::Mailbox& mail);
  u32 cursors_at(size_t block) const { return cursors_[block]; }
  // The first block's launch also clears parts of the histograms in `pool`.
  void launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail, u32 bitsets,
              const TaskList& clears, const ocl::Buffer& pool, u32 entries);
  void read_cursors(const Batch& batch, const ocl::Mailbox& mail);

  size_t cleared_per_group() const { return kernel_.group_size * kClearedPerItem; }

 private:
  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  size_t trees_;
  ocl::Kernel kernel_;

  std::optional<ocl::Kernel> sample_rows_;
  std::vector<RowRange> roots_;
  std::vector<ocl::Buffer> buffers_;
  std::vector<std::vector<RowRange>> ranges_;
  std::vector<TaskList> tasks_;
  std::vector<u32> cursors_;
};

}  // namespace ramet
