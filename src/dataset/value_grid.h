#pragma once

#include <algorithm>

#include "math/real.h"

namespace ramet {

// Maps numbers to cells, in their order, with a few integer steps. Cells are evenly spaced in the
// bits of a double, which is about logarithmic, so they suit long tails as well as bells.
class ValueGrid {
 public:
  ValueGrid() = default;
  // Sizes from `smallest` to `largest` are spread out; anything smaller has a cell to itself.
  ValueGrid(double smallest, double largest, size_t most_cells_per_sign)
      : largest_(std::max(smallest, largest)) {
    const u64 range = double_bits(largest_) - double_bits(smallest);
    while (range >> shift_ > most_cells_per_sign) ++shift_;
    smallest_ =
        double_from_bits(std::max(double_bits(smallest), u64{1} << shift_) - (u64{1} << shift_));
    half_ = step_of(largest_) + 1;
  }

  size_t cells() const { return 2 * half_; }
  // Not for NaN.
  u32 cell_of(double value) const {
    const u64 step = step_of(smaller(larger(fabs(value), smallest_), largest_));
    return static_cast<u32>(half_ + (step ^ (0 - (double_bits(value) >> 63))));
  }

 private:
  u64 step_of(double size) const { return (double_bits(size) - double_bits(smallest_)) >> shift_; }

  double smallest_ = 0;
  double largest_ = 0;
  u64 shift_ = 0;
  u64 half_ = 1;
};

}  // namespace ramet
