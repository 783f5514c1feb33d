#pragma once

#include <span>
#include <vector>

#include "io/dataset.h"
#include "ocl/queue.h"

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

using RowBlocks = std::vector<RowBlock>;

// Cuts a dataset into blocks small enough that no buffer passes the device's limit, even one with
// `bytes_per_row`. Only a training set keeps its records beside their transpose.
RowBlocks upload_rows(ocl::Queue& queue, const Dataset& data, size_t bytes_per_row,
                      bool for_training);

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
