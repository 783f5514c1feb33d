#include "treelearner/opencl/device_rows.h"

#include <algorithm>

namespace ramet {
namespace {

size_t block_end(const Dataset& data, size_t first, size_t most_rows, size_t buffer_bytes) {
  size_t end = std::min(data.rows, first + most_rows);
  if (!data.sparse_starts.empty()) {
    const u64* starts = data.sparse_starts.data();
    const u64* past = std::upper_bound(starts + first, starts + end + 1,
                                       starts[first] + buffer_bytes / sizeof(u32));
    end = std::max<size_t>(first + 1, past - starts - 1);
  }
  const std::vector<u32>& queries = data.targets.query_starts;
  if (queries.empty()) return end;
  return std::max(*std::ranges::upper_bound(queries, first),
                  *(std::ranges::upper_bound(queries, end) - 1));
}

void upload_queries(ocl::Queue& queue, const std::vector<u32>& all_starts, RowBlock& block) {
  std::vector<u32> starts{0};
  std::vector<u32> query_of_row;
  for (auto end = std::ranges::upper_bound(all_starts, block.first_row);
       query_of_row.size() < block.rows; ++end) {
    starts.push_back(*end - block.first_row);
    query_of_row.resize(starts.back(), block.queries++);
  }
  block.query_starts = queue.upload(starts);
  block.query_of_row = queue.upload(query_of_row);
}

// `starts` receives the sparse starts, counted from the block's own.
BinPager::HostPage bins_of(const Dataset& data, const RowBlock& block, std::vector<u64>& starts) {
  const auto records =
      std::span(data.records)
          .subspan(block.first_row * block.record_bytes, size_t{block.rows} * block.record_bytes);
  if (data.sparse_starts.empty()) return {std::as_bytes(records)};
  const u64* first = &data.sparse_starts[block.first_row];
  starts.assign(first, first + block.rows + 1);
  for (u64& start : starts) start -= *first;
  return {std::as_bytes(records), std::as_bytes(std::span(starts)),
          std::as_bytes(std::span(data.sparse_values.data() + *first, starts.back()))};
}

}  // namespace

RowBlocks::RowBlocks(ocl::Queue& queue, const Dataset& data, const BinStorage& storage,
                     size_t bytes_per_row, bool for_training) {
  // So that no launch is long enough to trip a display's watchdog.
  constexpr size_t kBytesPerUnit = size_t{32} << 20;
  const Layout& layout = data.layout;
  const ocl::DeviceInfo& device = queue.device();
  size_t buffer_bytes = std::min(device.buffer_bytes, device.compute_units * kBytesPerUnit);
  size_t most_rows =
      std::max<size_t>(2, buffer_bytes / std::max<size_t>(layout.record_bytes, bytes_per_row)) - 1;
  if (storage.page_bytes > 0) {
    buffer_bytes = std::min(buffer_bytes, storage.page_bytes);
    const size_t row_bytes = layout.record_bytes + (data.sparse_starts.empty() ? 0 : sizeof(u64));
    most_rows = std::clamp<size_t>(storage.page_bytes / row_bytes, 1, most_rows);
  }
  const ocl::Kernel transpose = queue.kernel("transpose.cl", "transpose_records", "");
  std::vector<BinPager::HostPage> pages;
  for (size_t first = 0; first < data.rows; first += blocks_.back().rows) {
    RowBlock& block = blocks_.emplace_back();
    block.first_row = first;
    block.rows = block_end(data, first, most_rows, buffer_bytes) - first;
    block.record_bytes = layout.record_bytes;
    std::vector<u64> starts;
    const BinPager::HostPage bins = bins_of(data, block, starts);
    if (bin_bytes(data, 0, first + block.rows) <= storage.resident_bytes) {
      block.records = queue.upload(bins[0]);
      block.sparse_starts = queue.upload(bins[1]);
      block.sparse_values = queue.upload(bins[2]);
      ++resident_blocks_;
    } else {
      pages.push_back(bins);
      paged_starts_.push_back(std::move(starts));
      paged_bytes_ += bin_bytes(data, first, first + block.rows);
    }
    if (storage.transposes) {
      block.columns = queue.allocate(size_t{block.rows} * layout.used_bytes);
      queue.run(transpose, ceil_div(block.rows, transpose.group_size), block.records,
                layout.record_bytes / kTileBytes, block.rows, block.columns, layout.used_bytes);
      if (!for_training) block.records = {};
    }
    if (!data.targets.query_starts.empty()) upload_queries(queue, data.targets.query_starts, block);
    const auto upload_part = [&](const auto& all) {
      return queue.upload(all.empty() ? std::span(all) : std::span(all).subspan(first, block.rows));
    };
    block.labels = upload_part(data.targets.labels);
    block.weights = upload_part(data.targets.weights);
  }
  const bool pins = !data.records.is_on_disk() && paged_bytes_ <= usable_memory_bytes() / 4;
  if (!pages.empty()) pager_ = std::make_unique<BinPager>(queue, std::move(pages), pins);
}

void RowBlocks::visit_bins(FunctionRef<void(size_t, const RowBlock&)> visit) const {
  const auto visit_resident = [&] {
    for (size_t index = 0; index < resident_blocks_; ++index) visit(index, blocks_[index]);
  };
  if (!pager_) return visit_resident();
  pager_->stream(visit_resident, [&](size_t page, const BinPager::DevicePage& buffers) {
    RowBlock block = blocks_[resident_blocks_ + page];
    block.records = buffers[0];
    block.sparse_starts = buffers[1];
    block.sparse_values = buffers[2];
    visit(resident_blocks_ + page, block);
  });
}

OutputBuffers::OutputBuffers(ocl::Queue& queue, const RowBlocks& blocks, size_t outputs,
                             size_t item_bytes)
    : queue_(queue), blocks_(blocks), outputs_(outputs), item_bytes_(item_bytes) {
  for (const RowBlock& block : blocks)
    buffers_.push_back(queue.allocate(block.rows * outputs * item_bytes));
}

template <typename Bytes, typename Copy>
void OutputBuffers::for_each_run(Bytes host, const Copy& copy) const {
  if (blocks_.size() == 1) return copy(buffers_[0], 0, host);
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const size_t bytes = blocks_[index].rows * item_bytes_;
    for (size_t output = 0; output < outputs_; ++output) {
      const size_t start =
          output * (host.size() / outputs_) + blocks_[index].first_row * item_bytes_;
      copy(buffers_[index], output * bytes, host.subspan(start, bytes));
    }
  }
}

void OutputBuffers::write(std::span<const std::byte> from) {
  for_each_run(from, [&](const ocl::Buffer& buffer, size_t offset, auto run) {
    queue_.write(buffer, offset, run);
  });
}

void OutputBuffers::read(std::span<std::byte> to) const {
  for_each_run(to, [&](const ocl::Buffer& buffer, size_t offset, auto run) {
    queue_.read(buffer, offset, run);
  });
}

size_t groups_to_reduce(const ocl::Queue& queue, size_t rows, size_t launches_in_one) {
  constexpr size_t kFewestRows = 1024;
  constexpr size_t kMostRows = size_t{1} << 19;  // what exact_sum.cl can take, with room to spare
  const size_t filling = ceil_div(8 * queue.device().compute_units, launches_in_one);
  return std::max(std::min(filling, ceil_div(rows, kFewestRows)), ceil_div(rows, kMostRows));
}

}  // namespace ramet
