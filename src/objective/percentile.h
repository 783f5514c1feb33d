#pragma once

#include <span>
#include <vector>

#include "common/function_ref.h"
#include "math/leaf_terms.h"
#include "math/percentile_search.h"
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

// Runs all passes of some searches, the first of which has that place among all.
using RunSearches = FunctionRef<void(std::span<PercentileSearch>, size_t first)>;

// For each rule in turn, its percentile of each group; 0 for a group with no weight. Keys are
// float_keys if they have 32 bits, and ordered_keys if they have 64.
std::vector<double> select_percentiles(std::span<const PercentileRule> rules, size_t groups,
                                       u32 key_bits, RunSearches run);

// `weigh` adds this rank's values to kSearchWeights weights for each search.
void run_searches_on_host(std::span<PercentileSearch> searches, u32 key_bits,
                          FunctionRef<void(u32 shift, std::span<i64> weights)> weigh,
                          Collective& collective);

// Of the values of `rows` rows on this rank, and those of the others.
double percentile_of(const PercentileRule& rule, size_t rows, FunctionRef<double(size_t)> value_of,
                     FunctionRef<double(size_t)> weight_of, Collective& collective);

}  // namespace ramet
