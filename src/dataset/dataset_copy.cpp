#include "dataset/dataset_copy.h"

#include <algorithm>
#include <numeric>

#include "common/parallel.h"

namespace ramet {
namespace {

// `items` holds all rows of one list, then of the next.
template <typename Items>
Items pick_rows(const Items& items, size_t all_rows, std::span<const u32> rows) {
  Items picked(items.empty() ? 0 : items.size() / all_rows * rows.size());
  auto next = picked.begin();
  for (size_t first = 0; first < items.size(); first += all_rows) {
    for (const u32 row : rows) *next++ = items[first + row];
  }
  return picked;
}

}  // namespace

Targets pick_targets(const Targets& all, size_t all_rows, std::span<const u32> rows) {
  Targets targets;
  targets.labels = pick_rows(all.labels, all_rows, rows);
  targets.label_width = all.label_width;
  targets.events = pick_rows(all.events, all_rows, rows);
  targets.weights = pick_rows(all.weights, all_rows, rows);
  targets.initial_scores = pick_rows(all.initial_scores, all_rows, rows);
  targets.earlier_scores = pick_rows(all.earlier_scores, all_rows, rows);
  targets.positions = pick_rows(all.positions, all_rows, rows);
  targets.fold_groups = pick_rows(all.fold_groups, all_rows, rows);
  for (const u32 start : all.query_starts) {
    const auto before = static_cast<u32>(std::ranges::lower_bound(rows, start) - rows.begin());
    if (targets.query_starts.empty() || targets.query_starts.back() != before)
      targets.query_starts.push_back(before);
  }
  return targets;
}

Dataset copy_rows(const Dataset& data, std::span<const u32> rows, bool is_on_disk) {
  Dataset copy(data.binning, data.layout, rows.size());
  const size_t width = data.layout.record_bytes;
  copy.records = HostBuffer<u8>(rows.size() * width, is_on_disk);
  parallel_ranges(rows.size(), 4096, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i)
      std::copy_n(data.records.data() + rows[i] * width, width, copy.records.data() + i * width);
  });
  if (!data.sparse_starts.empty()) {
    const auto& starts = data.sparse_starts;
    copy.sparse_starts = HostBuffer<u64>(rows.size() + 1);
    copy.sparse_starts[0] = 0;
    for (size_t i = 0; i < rows.size(); ++i)
      copy.sparse_starts[i + 1] = copy.sparse_starts[i] + starts[rows[i] + 1] - starts[rows[i]];
    copy.sparse_values = HostBuffer<u32>(copy.sparse_starts[rows.size()]);
    u32* next = copy.sparse_values.data();
    for (const u32 row : rows)
      next = std::copy(data.sparse_values.data() + starts[row],
                       data.sparse_values.data() + starts[row + 1], next);
  }
  copy.raw_values = pick_rows(data.raw_values, data.rows, rows);
  copy.sources = data.sources.pick(rows);
  copy.targets = pick_targets(data.targets, data.rows, rows);
  copy.targets.locate_label = [locate = data.targets.locate_label,
                               kept = std::vector(rows.begin(), rows.end())](
                                  size_t row, size_t target) { return locate(kept[row], target); };
  return copy;
}

Dataset copy_row_range(const Dataset& data, size_t first, size_t end, bool is_on_disk) {
  std::vector<u32> rows(end - first);
  std::iota(rows.begin(), rows.end(), first);
  return copy_rows(data, rows, is_on_disk);
}

}  // namespace ramet
