// What ranks sum for a batch: the entries in use of each histogram in turn. It is the same on every
// device, so ranks may have different ones.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "math/packed_sums.h"
#include "network/collective.h"
#include "treelearner/batch.h"

namespace ramet {

// A message is summed in pieces, so that a device can copy some while the ranks add another.
constexpr size_t kWordsOfPiece = size_t{1} << 19;

inline void sum_in_pieces(std::span<i64> message, Collective& collective) {
  for (size_t first = 0; first < message.size(); first += kWordsOfPiece)
    collective.sum(message.subspan(first, std::min(kWordsOfPiece, message.size() - first)));
}

// Under FeatureScreening, a message has only some features: the stored bins of each in turn.
struct FeatureJob {
  u32 tree;
  u32 slot;
  u32 feature;
  u32 first_word;
  Packing packing;
};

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
