#pragma once

#include <span>
#include <vector>

#include "dataset/bin_mapper.h"
#include "dataset/ranked_sample.h"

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
  BinMapper find(std::span<const double> sample, size_t sample_rows, const EdgeRules& rules,
                 bool is_sorted = false);

 private:
  RankedSample ranked_;
};

}  // namespace ramet
