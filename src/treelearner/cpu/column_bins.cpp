#include "treelearner/cpu/column_bins.h"

#include "common/parallel.h"
#include "common/transpose.h"

namespace ramet {

std::shared_ptr<const ColumnBins> ColumnBins::of(const Dataset& data) {
  using Kept = std::weak_ptr<const ColumnBins>;
  return data.derived.with<Kept>([&](Kept& kept) {
    std::shared_ptr<const ColumnBins> bins = kept.lock();
    if (!bins) kept = bins = std::make_shared<const ColumnBins>(data);
    return bins;
  });
}

ColumnBins::ColumnBins(const Dataset& data) : bins_(data.bin_rows()) {
  if (data.layout.is_worth_transposing() && !data.records.is_on_disk()) transpose_records(data);
  if (data.layout.sparse_values > 0) transpose_sparse_values(data);
}

void ColumnBins::transpose_records(const Dataset& data) {
  const size_t width = data.layout.record_bytes;
  const size_t used = data.layout.used_bytes;
  columns_ = HostBuffer<u8>(used * data.rows);
  parallel_ranges(data.rows, 1024, [&](size_t begin, size_t end) {
    transpose_bytes(&data.records[begin * width], width, &columns_[begin], data.rows, end - begin,
                    used);
  });
  bins_.dense = columns_.data();
  bins_.row_step = 1;
  bins_.byte_step = data.rows;
}

void ColumnBins::transpose_sparse_values(const Dataset& data) {
  value_starts_.resize(data.layout.sparse_values + 2);
  for (const u32 value : data.sparse_values) ++value_starts_[value + 2];
  for (size_t i = 1; i < value_starts_.size(); ++i) value_starts_[i] += value_starts_[i - 1];
  value_rows_ = HostBuffer<u32>(data.sparse_values.size());
  for (u32 row = 0; row < data.rows; ++row) {
    for (u64 i = data.sparse_starts[row]; i < data.sparse_starts[row + 1]; ++i) {
      value_rows_[value_starts_[data.sparse_values[i] + 1]++] = row;
    }
  }
}

}  // namespace ramet
