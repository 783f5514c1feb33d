#pragma once

#include <span>
#include <vector>

#include "io/bin_mapper.h"

namespace ramet {

struct EdgeRules {
  size_t max_bin = 255;
  size_t min_data_in_bin = 3;
  bool use_missing = true;
  bool zero_as_missing = false;
  std::span<const double> forced_bounds;
};

// Finds quantile bins as LightGBM does. It keeps its buffers from one feature to the next.
class EdgeFinder {
 public:
  // `sample` may leave out zeros: it stands for `sample_rows` values.
  BinMapper find(std::span<const double> sample, size_t sample_rows, const EdgeRules& rules);

  // A value, and how often the sample holds it.
  struct Tally {
    double value;
    size_t count;
  };

 private:
  // Fills tallies_ with the sample's non-zero numbers in order, and returns how many NaNs it has.
  size_t tally(std::span<const double> sample);

  std::vector<u64> keys_;
  std::vector<u64> scratch_;
  std::vector<Tally> tallies_;
};

}  // namespace ramet
