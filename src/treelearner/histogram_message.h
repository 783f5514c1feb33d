// What ranks sum for a batch: the entries in use of each histogram in turn. It is the same on every
// device, so ranks may have different ones.
#pragma once

#include <bit>
#include <cmath>
#include <span>

#include "math/packed_sums.h"
#include "treelearner/batch.h"

namespace ramet {

// A message is summed in pieces, so that a device can copy some while the ranks add another.
constexpr size_t kWordsOfPiece = size_t{1} << 19;

inline Packing packing_for(i64 rows, double largest_step) {
  const u32 count_bits = std::bit_width(static_cast<u64>(rows)) + 1;
  int exponent = 0;
  const bool is_power_of_two = std::frexp(largest_step, &exponent) == 0.5;
  const u32 step_bits = is_power_of_two ? exponent - 1 : exponent;
  return {count_bits + step_bits, count_bits};
}

inline Packing packing_for(const HistogramJob& job, std::span<const TreeTask> trees) {
  return packing_for(job.rows, trees[job.tree].largest_step);
}

}  // namespace ramet
