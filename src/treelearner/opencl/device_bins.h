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

  // Launches a kernel whose first parameters are ROW_PARAMETERS of lambdarank.cl.
  template <typename... Arguments>
  void run_over_queries(ocl::Queue& queue, const ocl::Kernel& kernel,
                        const Arguments&... arguments) const {
    for (u32 begin = 0; const u32 end : query_launch_ends) {
      queue.run(kernel, ceil_div(end - begin, kernel.group_size), begin, end, query_starts,
                query_of_row, arguments...);
      begin = end;
    }
  }

  size_t first_row = 0;
  u32 rows = 0;
  u32 record_bytes = 0;
  ocl::Buffer records;
  ocl::Buffer columns;  // the records transposed, if they are short
  ocl::Buffer sparse_starts;
  ocl::Buffer sparse_values;
  ocl::Buffer raw_values;  // feature by feature, for linear leaves
  ocl::Buffer labels;      // target by target
  ocl::Buffer events;
  ocl::Buffer weights;
  u32 queries = 0;  // no query spans two blocks
  ocl::Buffer query_starts;
  ocl::Buffer query_of_row;
  std::vector<u32> query_launch_ends;
};

// Where to end launches in which each row looks at its whole query, so that none looks at more than
// `most_pairs` pairs of rows, or one row's.
std::vector<u32> cut_by_pairs(std::span<const u32> query_starts, size_t most_pairs);

// If its largest buffer has that many bytes for each row.
size_t most_block_rows(const ocl::DeviceInfo& device, size_t bytes_per_row);

// What a learner needs of a dataset's upload.
struct BinNeeds {
  size_t bytes_per_row;  // of its largest buffer that has an entry for each row
  size_t other_bytes;    // all that it will need of the device besides
  bool is_for_training;  // only then are the records kept beside their transpose
  bool wants_transpose = true;
};

// A dataset's bins, labels and weights on a device. Kernels only read them, so learners share them.
// The later blocks may lack their bins, which are then paged in.
class DeviceBins {
 public:
  // Uploads the dataset, unless the device still has it. Null if it does not fit even when paged.
  static std::shared_ptr<const DeviceBins> of(ocl::Queue& queue, const Dataset& data,
                                              const BinNeeds& needs);
  // Cuts blocks small enough that no buffer passes the device's limit.
  DeviceBins(ocl::Queue& queue, const Dataset& data, const BinStorage& storage,
             const BinNeeds& needs);

  size_t rows() const { return rows_; }
  size_t size() const { return blocks_.size(); }
  const RowBlock& operator[](size_t index) const { return blocks_[index]; }
  auto begin() const { return blocks_.begin(); }
  auto end() const { return blocks_.end(); }

  size_t paged_bytes() const { return paged_bytes_; }

  // In order. The visitor queues all kernels that need the block's bins.
  void visit_bins(FunctionRef<void(size_t index, const RowBlock& block)> visit) const;

 private:
  bool suits(const ocl::DeviceInfo& device, const BinNeeds& needs) const;
  size_t bytes() const;

  size_t rows_;
  size_t bytes_per_row_;  // of the largest of its own buffers
  size_t most_block_rows_;
  bool has_records_;
  bool wanted_transpose_;
  std::vector<RowBlock> blocks_;
  size_t resident_blocks_ = 0;
  size_t paged_bytes_ = 0;
  std::vector<std::vector<u64>> paged_starts_;
  std::unique_ptr<BinPager> pager_;
};

}  // namespace ramet
