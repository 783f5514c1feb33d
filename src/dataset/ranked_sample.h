#pragma once

#include <span>
#include <vector>

#include "dataset/value_grid.h"

namespace ramet {

// The non-zero numbers of a sample, by rank. Bin edges ask for few ranks, so the numbers are only
// dealt into buckets, and a bucket is sorted when it is first looked into.
//
// A *run* is the ranks of one value. Neighbouring doubles have no bound between them, so they count
// as the larger one.
class RankedSample {
 public:
  // Keeps its buffers from one sample to the next.
  void assign(std::span<const double> sample);
  // For a sample in order, with its NaNs last.
  void assign_sorted(std::span<const double> sample);

  size_t size() const { return size_; }
  size_t nans() const { return nans_; }

  size_t run_begin(size_t rank);
  size_t run_end(size_t rank);
  double value_at(size_t rank) { return values_[run_end(rank) - 1]; }
  size_t count_up_to(double bound);

 private:
  std::span<const double> sorted_bucket(size_t rank);
  bool joins_previous(size_t rank);

  size_t size_ = 0;
  size_t nans_ = 0;
  ValueGrid grid_;
  std::vector<double> kept_;
  std::vector<u32> cells_;
  std::vector<double> values_;
  std::vector<u32> starts_;
  std::vector<bool> is_sorted_;
};

}  // namespace ramet
