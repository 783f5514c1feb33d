#pragma once

#include <span>
#include <vector>

#include "common/function_ref.h"
#include "math/leaf_terms.h"
#include "network/collective.h"

namespace ramet {

// Unweighted values are interpolated at alpha * (n - 1). Of weighted ones, the percentile is the
// first whose running weight passes alpha of the total.
struct PercentileRule {
  // `total_weight` is that of all ranks.
  PercentileRule(double share, bool has_weights, double total_weight);

  double alpha;
  bool is_weighted;
  float weight_scale;  // makes weights integers, with sums that a double holds exactly
};

// Asks for the weight of a group's values by their next digit, among those whose keys start as
// `found` does. See math/leaf_terms.h.
struct DigitQuery {
  bool operator==(const DigitQuery&) const = default;

  u32 group;
  u64 found;
};

// Returns kDigitValues weights for each query, of this rank's values.
using WeighDigits = FunctionRef<std::vector<i64>(std::span<const DigitQuery>, u32 shift)>;

// For each group, over all ranks; 0 for one with no weight. The values stay where they are. Their
// keys are float_keys if they have 32 bits, and ordered_keys if they have 64.
std::vector<double> select_percentiles(const PercentileRule& rule, size_t groups, u32 key_bits,
                                       WeighDigits weigh_digits, Collective& collective);

// Of the values of `rows` rows on this rank, and those of the others.
double percentile_of(const PercentileRule& rule, size_t rows, FunctionRef<double(size_t)> value_of,
                     FunctionRef<double(size_t)> weight_of, Collective& collective);

}  // namespace ramet
