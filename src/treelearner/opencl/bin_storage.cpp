#include "treelearner/opencl/bin_storage.h"

#include <algorithm>

namespace ramet {

namespace {

size_t target_bytes(const Dataset& data) {
  const Targets& targets = data.targets;
  const size_t query_words = targets.query_starts.empty() ? 0 : data.rows + 2 * targets.queries();
  return sizeof(double) * (targets.labels.size() + data.raw_values.size()) +
         sizeof(u32) * (targets.weights.size() + targets.events.size() + query_words);
}

size_t transposed_bytes(const Dataset& data) {
  return data.layout.is_worth_transposing() ? data.rows * data.layout.used_bytes : 0;
}

}  // namespace

size_t unpaged_bytes(const Dataset& data) {
  return bin_bytes(data, 0, data.rows) + transposed_bytes(data) + target_bytes(data);
}

size_t bin_bytes(const Dataset& data, size_t first, size_t end) {
  const size_t dense = (end - first) * data.layout.record_bytes;
  if (data.sparse_starts.empty()) return dense;
  return dense + (end - first + 1) * sizeof(u64) +
         (data.sparse_starts[end] - data.sparse_starts[first]) * sizeof(u32);
}

BinStorage::BinStorage(const ocl::Queue& queue, const Dataset& data, size_t other_bytes)
    : available_bytes(queue.free_bytes()) {
  constexpr size_t kSmallestPage = size_t{256} << 10;
  constexpr size_t kLargestPage = size_t{128} << 20;
  // Two pages, each of which may be largest in its dense part or in its sparse one.
  const size_t page_copies = data.sparse_starts.empty() ? 2 : 4;
  other_bytes += target_bytes(data);

  const size_t bins = bin_bytes(data, 0, data.rows);
  needed_bytes = other_bytes + std::min(bins, page_copies * kSmallestPage);
  if (!fits()) return;
  const size_t room = available_bytes - other_bytes;
  transposes = data.layout.is_worth_transposing() && bins + transposed_bytes(data) <= room;
  if (bins > room) page_bytes = std::clamp(room / (8 * page_copies), kSmallestPage, kLargestPage);
  resident_bytes = room - page_copies * page_bytes;
}

}  // namespace ramet
