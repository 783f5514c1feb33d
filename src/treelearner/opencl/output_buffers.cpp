#include "treelearner/opencl/output_buffers.h"

#include <algorithm>

namespace ramet {

OutputBuffers::OutputBuffers(ocl::Queue& queue, const DeviceBins& blocks, size_t outputs,
                             size_t item_bytes)
    : queue_(queue), blocks_(blocks), item_bytes_(item_bytes) {
  for (const RowBlock& block : blocks)
    buffers_.push_back(queue.allocate(block.rows * outputs * item_bytes));
}

std::vector<OutputBuffers::Run> OutputBuffers::runs_of(size_t first_output,
                                                       size_t host_bytes) const {
  if (blocks_.size() == 1) return {{buffers_[0], first_output * output_bytes(), 0, host_bytes}};
  std::vector<Run> runs;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const size_t bytes = blocks_[index].rows * item_bytes_;
    for (size_t output = 0; output < host_bytes / output_bytes(); ++output) {
      runs.push_back({buffers_[index], (first_output + output) * bytes,
                      output * output_bytes() + blocks_[index].first_row * item_bytes_, bytes});
    }
  }
  return runs;
}

void OutputBuffers::write(size_t first_output, std::span<const std::byte> from) {
  for (const Run& run : runs_of(first_output, from.size()))
    queue_.write(run.buffer, run.offset, from.subspan(run.host_offset, run.bytes));
}

void OutputBuffers::read(size_t first_output, std::span<std::byte> to) const {
  for (const Run& run : runs_of(first_output, to.size()))
    queue_.read(run.buffer, run.offset, to.subspan(run.host_offset, run.bytes));
}

void OutputBuffers::write_pieces(size_t first_output, size_t outputs, FillPiece fill) {
  for (const Run& run : runs_of(first_output, outputs * output_bytes())) {
    queue_.write_pieces(
        run.buffer, run.offset, run.bytes,
        [&](size_t done, std::span<std::byte> piece) { fill(run.host_offset + done, piece); });
  }
}

void OutputBuffers::read_pieces(size_t first_output, size_t outputs, TakePiece take) const {
  for (const Run& run : runs_of(first_output, outputs * output_bytes())) {
    queue_.read_pieces(run.buffer, run.offset, run.bytes,
                       [&](size_t done, std::span<const std::byte> piece) {
                         take(run.host_offset + done, piece);
                       });
  }
}

u32 groups_to_reduce(const ocl::Queue& queue, size_t rows, size_t tasks) {
  constexpr size_t kFewestRows = 1024;
  constexpr size_t kMostRows = size_t{1} << 19;  // what exact_sum.cl can take, with room to spare
  const size_t filling = ceil_div(8 * queue.device().compute_units, tasks);
  return std::max(std::min(filling, ceil_div(rows, kFewestRows)), ceil_div(rows, kMostRows));
}

}  // namespace ramet
