#include "treelearner/opencl/device_bins.h"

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

size_t largest_block_bytes(const ocl::DeviceInfo& device) {
  // So that no launch is long enough to trip a display's watchdog.
  constexpr size_t kBytesPerUnit = size_t{32} << 20;
  return std::min(device.buffer_bytes, device.compute_units * kBytesPerUnit);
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
  constexpr size_t kPairsPerByte = 4;  // that take about as long as a histogram does
  block.query_launch_ends =
      cut_by_pairs(starts, kPairsPerByte * largest_block_bytes(queue.device()));
}

// A block's part of lists that each have a value for all `rows` rows.
ocl::Buffer upload_lists(ocl::Queue& queue, std::span<const double> all, size_t rows,
                         const RowBlock& block) {
  const size_t lists = all.size() / rows;
  ocl::Buffer buffer = queue.allocate(lists * block.rows * sizeof(double));
  for (size_t list = 0; list < lists; ++list) {
    const auto values = all.subspan(list * rows + block.first_row, block.rows);
    queue.write(buffer, list * values.size_bytes(), std::as_bytes(values));
  }
  return buffer;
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

size_t most_block_rows(const ocl::DeviceInfo& device, size_t bytes_per_row) {
  return std::max<size_t>(2, largest_block_bytes(device) / bytes_per_row) - 1;
}

std::vector<u32> cut_by_pairs(std::span<const u32> query_starts, size_t most_pairs) {
  std::vector<u32> ends;
  size_t pairs = 0;
  for (size_t query = 0; query + 1 < query_starts.size(); ++query) {
    const u32 size = query_starts[query + 1] - query_starts[query];
    for (u32 row = query_starts[query]; row < query_starts[query + 1]; ++row, pairs += size) {
      if (pairs == 0 || pairs + size <= most_pairs) continue;
      ends.push_back(row);
      pairs = 0;
    }
  }
  ends.push_back(query_starts.back());
  return ends;
}

std::shared_ptr<const DeviceBins> DeviceBins::of(ocl::Queue& queue, const Dataset& data,
                                                 const BinNeeds& needs) {
  using Kept = std::shared_ptr<ocl::DeviceSession::Kept>;
  return data.derived.with<Kept>([&](Kept& kept) -> std::shared_ptr<const DeviceBins> {
    if (auto bins = queue.session().find<DeviceBins>(kept);
        bins && bins->suits(queue.device(), needs) && needs.other_bytes <= queue.free_bytes())
      return bins;
    kept = nullptr;
    const BinStorage storage(queue, data, needs.other_bytes);
    if (!storage.fits()) return nullptr;
    auto bins = std::make_shared<const DeviceBins>(queue, data, storage, needs);
    // Pages go through this queue, so no other can use them.
    if (bins->paged_bytes() == 0) kept = queue.session().keep(bins, bins->bytes());
    return bins;
  });
}

bool DeviceBins::suits(const ocl::DeviceInfo& device, const BinNeeds& needs) const {
  return (has_records_ || !needs.is_for_training) &&
         (wanted_transpose_ || !needs.wants_transpose) &&
         most_block_rows_ <= most_block_rows(device, std::max(bytes_per_row_, needs.bytes_per_row));
}

size_t DeviceBins::bytes() const {
  size_t bytes = 0;
  for (const RowBlock& block : blocks_) {
    for (const ocl::Buffer* buffer :
         {&block.records, &block.columns, &block.sparse_starts, &block.sparse_values,
          &block.raw_values, &block.labels, &block.events, &block.weights, &block.query_starts,
          &block.query_of_row})
      bytes += buffer->bytes;
  }
  return bytes;
}

DeviceBins::DeviceBins(ocl::Queue& queue, const Dataset& data, const BinStorage& storage,
                       const BinNeeds& needs)
    : rows_(data.rows),
      bytes_per_row_(std::max<size_t>(data.layout.record_bytes,
                                      std::max(data.raw_values.size(), data.targets.labels.size()) /
                                          data.rows * sizeof(double))),
      has_records_(needs.is_for_training || !storage.transposes),
      wanted_transpose_(needs.wants_transpose) {
  const Layout& layout = data.layout;
  size_t buffer_bytes = largest_block_bytes(queue.device());
  size_t most_rows = most_block_rows(queue.device(), std::max(bytes_per_row_, needs.bytes_per_row));
  most_block_rows_ = std::min(most_rows, data.rows);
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
    if (storage.transposes && needs.wants_transpose) {
      block.columns = queue.allocate(size_t{block.rows} * layout.used_bytes);
      queue.run(transpose, ceil_div(block.rows, transpose.group_size), block.records,
                layout.record_bytes / kTileBytes, block.rows, block.columns, layout.used_bytes);
      if (!has_records_) block.records = {};
    }
    if (!data.targets.query_starts.empty()) upload_queries(queue, data.targets.query_starts, block);
    const auto upload_part = [&](const auto& all) {
      return queue.upload(all.empty() ? std::span(all) : std::span(all).subspan(first, block.rows));
    };
    block.raw_values = upload_lists(queue, data.raw_values, data.rows, block);
    block.labels = upload_lists(queue, data.targets.labels, data.rows, block);
    block.events = upload_part(data.targets.events);
    block.weights = upload_part(data.targets.weights);
  }
  queue.finish();  // other queues may read it next
  const bool pins = !data.records.is_on_disk() && paged_bytes_ <= usable_memory_bytes() / 4;
  if (!pages.empty()) pager_ = std::make_unique<BinPager>(queue, std::move(pages), pins);
}

void DeviceBins::visit_bins(FunctionRef<void(size_t, const RowBlock&)> visit) const {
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

}  // namespace ramet
