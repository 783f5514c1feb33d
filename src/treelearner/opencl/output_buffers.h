#pragma once

#include "treelearner/opencl/device_bins.h"

namespace ramet {

// A value for each row and output, such as scores. Each block has a buffer, with its rows of the
// first output, then of the second, and so on. The outputs of several members follow each other.
class OutputBuffers {
 public:
  OutputBuffers(ocl::Queue& queue, const DeviceBins& blocks, size_t outputs, size_t item_bytes);

  const ocl::Buffer& operator[](size_t block) const { return buffers_[block]; }
  // The host's array has all rows of one output, then of the next, for as many as it holds.
  void write(size_t first_output, std::span<const std::byte> from);
  void read(size_t first_output, std::span<std::byte> to) const;

  void write_pieces(size_t first_output, size_t outputs, FillPiece fill);
  void read_pieces(size_t first_output, size_t outputs, TakePiece take) const;

 private:
  // Bytes that lie together both in a block's buffer and in the host's array.
  struct Run {
    const ocl::Buffer& buffer;
    size_t offset;
    size_t host_offset;
    size_t bytes;
  };

  std::vector<Run> runs_of(size_t first_output, size_t host_bytes) const;
  size_t output_bytes() const { return blocks_.rows() * item_bytes_; }

  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  size_t item_bytes_;
  std::vector<ocl::Buffer> buffers_;
};

// Work-groups for each of `tasks` tasks that stride over `rows` and then merge what they found.
u32 groups_to_reduce(const ocl::Queue& queue, size_t rows, size_t tasks = 1);

}  // namespace ramet
