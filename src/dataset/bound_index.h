#pragma once

#include <span>
#include <vector>

#include "dataset/value_grid.h"

namespace ramet {

// Searches a sorted list for many values. A table narrows each search down, usually to one bound.
class BoundIndex {
 public:
  BoundIndex() = default;
  // The last bound is infinite, and all must outlive this. `uses` is about how many values are to
  // be looked up; the table is never larger.
  BoundIndex(std::span<const double> bounds, size_t uses);

  // How many bounds are below each value. Tiny values read as 0, and NaN gives `of_nan`.
  void count_below(std::span<const double> values, u16 of_nan, u16* counts) const;

  // With thousands of indexes in turn, each has left the cache before it is needed again.
  void prefetch() const;

 private:
  std::span<const double> bounds_;
  ValueGrid grid_;
  std::vector<u16> firsts_;
  u32 span_ = 1;  // of the answers that one cell can have
};

}  // namespace ramet
