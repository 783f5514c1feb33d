#pragma once

#include <span>
#include <vector>

#include "common/parallel.h"
#include "dataset/binning.h"

namespace ramet {

// The least and the greatest value of each binned feature. Bin edges come from a sample, but a
// model reports the range of all rows.
class ValueRanges {
 public:
  // It notes nothing unless `is_wanted`.
  ValueRanges(size_t features, const Targets& targets, bool is_wanted);

  bool is_wanted() const { return features_ > 0; }

  // The workers of one parallel_for may call it at once.
  void note(size_t feature, size_t first_row, std::span<const double> values);
  void widen(Binning& binning, Collective& collective);

 private:
  struct Range {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
  };

  size_t features_;
  std::span<const float> weights_;  // empty unless some are zero
  PerWorker<std::vector<Range>> ranges_;
};

}  // namespace ramet
