#pragma once

#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "ocl/queue.h"
#include "treelearner/opencl/bin_pager.h"
#include "treelearner/opencl/bin_storage.h"

namespace ramet {

// Consecutive rows of a dataset on the device, numbered from 0. Each array of rows is a buffer of
// its own.
struct RowBlock {
  // Launches a kernel whose last parameters are BIN_ROWS_PARAMETERS.
  template <typename... Arguments>
  void run_with_bins(ocl::Queue& queue, const ocl::Kernel& kernel, size_t groups,
                     const Arguments&... arguments) const {
    const bool by_column = columns.bytes > 0;
    queue.run(kernel, groups, arguments..., by_column ? columns : records,
              u64{by_column ? 1 : record_bytes}, u64{by_column ? rows : 1}, sparse_starts,
              sparse_values);
  }

  size_t first_row = 0;
  u32 rows = 0;
  u32 record_bytes = 0;
  ocl::Buffer records;
  ocl::Buffer columns;  // the records transposed, if they are short
  ocl::Buffer sparse_starts;
  ocl::Buffer sparse_values;
  ocl::Buffer labels;
  ocl::Buffer weights;
  u32 queries = 0;  // no query spans two blocks
  ocl::Buffer query_starts;
  ocl::Buffer query_of_row;
};

// A dataset on the device. The later blocks may lack their bins, which are then paged in.
class RowBlocks {
 public:
  // Cuts blocks small enough that no buffer passes the device's limit, even one with
  // `bytes_per_row`. Only a training set keeps its records beside their transpose.
  RowBlocks(ocl::Queue& queue, const Dataset& data, const BinStorage& storage, size_t bytes_per_row,
            bool for_training);

  size_t size() const { return blocks_.size(); }
  const RowBlock& operator[](size_t index) const { return blocks_[index]; }
  auto begin() const { return blocks_.begin(); }
  auto end() const { return blocks_.end(); }

  size_t paged_bytes() const { return paged_bytes_; }

  // In order. The visitor queues all kernels that need the block's bins.
  void visit_bins(FunctionRef<void(size_t index, const RowBlock& block)> visit) const;

 private:
  std::vector<RowBlock> blocks_;
  size_t resident_blocks_ = 0;
  size_t paged_bytes_ = 0;
  std::vector<std::vector<u64>> paged_starts_;
  std::unique_ptr<BinPager> pager_;
};

// For each block, a buffer with its rows of the first output, then of the second, and so on.
class OutputBuffers {
 public:
  OutputBuffers(ocl::Queue& queue, const RowBlocks& blocks, size_t outputs, size_t item_bytes);

  const ocl::Buffer& operator[](size_t block) const { return buffers_[block]; }
  // The host's array has all rows of the first output, then of the second.
  void write(std::span<const std::byte> from);
  void read(std::span<std::byte> to) const;

 private:
  template <typename Bytes, typename Copy>
  void for_each_run(Bytes host, const Copy& copy) const;

  ocl::Queue& queue_;
  const RowBlocks& blocks_;
  size_t outputs_;
  size_t item_bytes_;
  std::vector<ocl::Buffer> buffers_;
};

// Work-groups for a kernel that strides over `rows` and then merges what it found.
size_t groups_to_reduce(const ocl::Queue& queue, size_t rows, size_t launches_in_one = 1);

}  // namespace ramet
