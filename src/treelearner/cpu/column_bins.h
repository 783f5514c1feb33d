#pragma once

#include <memory>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace ramet {

// A dataset's bins, arranged for reading one feature of many rows.
class ColumnBins {
 public:
  // All learners of a dataset share one, which goes with the last of them.
  static std::shared_ptr<const ColumnBins> of(const Dataset& data);
  explicit ColumnBins(const Dataset& data);

  BinRows bins() const { return bins_; }
  // That have a sparse value, in order.
  std::span<const u32> rows_with(u32 value) const {
    return {value_rows_.data() + value_starts_[value],
            value_rows_.data() + value_starts_[value + 1]};
  }

 private:
  void transpose_records(const Dataset& data);
  void transpose_sparse_values(const Dataset& data);

  BinRows bins_;
  HostBuffer<u8> columns_;
  std::vector<u64> value_starts_;
  HostBuffer<u32> value_rows_;
};

}  // namespace ramet
