#pragma once

#include <memory>

#include "common/host_buffer.h"
#include "dataset/binning.h"
#include "dataset/derived_data.h"
#include "dataset/layout.h"
#include "dataset/source_columns.h"

namespace ramet {

// Row numbers are 32-bit within a dataset.
inline constexpr size_t kMostRows = (size_t{1} << 31) - 1;

// A shard of binned rows.
struct Dataset {
  Dataset(std::shared_ptr<const Binning> bins, Layout storage, size_t row_count)
      : binning(std::move(bins)), layout(std::move(storage)), rows(row_count) {}

  const std::vector<BinnedFeature>& features() const { return binning->features; }
  const double* raw_column(size_t index) const {
    return raw_values.data() + binning->number_of(index) * rows;
  }
  BinRows bin_rows() const {
    return {records.data(), layout.record_bytes, 1, sparse_starts.data(), sparse_values.data()};
  }

  std::shared_ptr<const Binning> binning;
  Layout layout;
  size_t rows;
  u64 first_row = 0;  // among the rows of all shards

  HostBuffer<u8> records;
  HostBuffer<u64> sparse_starts;  // rows + 1 of them, if the layout has sparse values
  HostBuffer<u32> sparse_values;
  HostBuffer<double> raw_values;  // feature by feature, if it was binned with `linear_tree`
  SourceColumns sources;
  Targets targets;
  DerivedData derived;
};

// Bins a table by edges of its own, or by those of `binning` if that is given.
Dataset build_dataset(Table table, const Config& config,
                      std::shared_ptr<const Binning> binning = nullptr,
                      Collective& collective = single_process());

}  // namespace ramet
