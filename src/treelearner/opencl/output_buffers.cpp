#include "treelearner/opencl/output_buffers.h"

#include <algorithm>

namespace ramet {

OutputBuffers::OutputBuffers(ocl::Queue& queue, const DeviceBins& blocks, size_t outputs,
                             size_t item_bytes)
    : queue_(queue), blocks_(blocks), item_bytes_(item_bytes) {
  for (const RowBlock& block : blocks)
    buffers_.push_back(queue.allocate(block.rows * outputs * item_bytes));
}

template <typename Bytes, typename Copy>
void OutputBuffers::for_each_run(size_t first_output, Bytes host, const Copy& copy) const {
  const size_t output_bytes = blocks_.rows() * item_bytes_;
  if (blocks_.size() == 1) return copy(buffers_[0], first_output * output_bytes, host);
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const size_t bytes = blocks_[index].rows * item_bytes_;
    for (size_t output = 0; output < host.size() / output_bytes; ++output) {
      const size_t start = output * output_bytes + blocks_[index].first_row * item_bytes_;
      copy(buffers_[index], (first_output + output) * bytes, host.subspan(start, bytes));
    }
  }
}

void OutputBuffers::write(size_t first_output, std::span<const std::byte> from) {
  for_each_run(first_output, from, [&](const ocl::Buffer& buffer, size_t offset, auto run) {
    queue_.write(buffer, offset, run);
  });
}

void OutputBuffers::read(size_t first_output, std::span<std::byte> to) const {
  for_each_run(first_output, to, [&](const ocl::Buffer& buffer, size_t offset, auto run) {
    queue_.read(buffer, offset, run);
  });
}

u32 groups_to_reduce(const ocl::Queue& queue, size_t rows, size_t tasks) {
  constexpr size_t kFewestRows = 1024;
  constexpr size_t kMostRows = size_t{1} << 19;  // what exact_sum.cl can take, with room to spare
  const size_t filling = ceil_div(8 * queue.device().compute_units, tasks);
  return std::max(std::min(filling, ceil_div(rows, kFewestRows)), ceil_div(rows, kMostRows));
}

}  // namespace ramet
