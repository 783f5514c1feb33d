#pragma once

#include "dataset/dataset.h"

namespace ramet {

// LightGBM writes an infinite threshold so.
inline constexpr double kHighestThreshold = 1e300;

// A dataset's rows as values again. A bin gives a value that falls into it, unless the dataset has
// the value itself. The dataset must outlive this.
class BinnedBatch final : public RowBatch {
 public:
  explicit BinnedBatch(const Dataset& data);

  // For each column of the schema: its own number, or kNoColumn if the dataset has nothing of it.
  const std::vector<size_t>& columns() const { return columns_; }

  size_t rows() const override { return data_.rows; }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override;
  std::shared_ptr<const TokenLists> tokens(size_t column) const override;

 private:
  const Dataset& data_;
  std::vector<size_t> columns_;
  std::vector<std::vector<double>> values_of_bins_;
};

}  // namespace ramet
