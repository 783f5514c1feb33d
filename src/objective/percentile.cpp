#include "objective/percentile.h"

#include <algorithm>
#include <cmath>

#include "common/parallel.h"

namespace ramet {
namespace {

double value_of(const PercentileSearch& search, u32 key_bits) {
  if (search.total_weight == 0) return 0;
  const auto value = [&](u64 key) -> double {
    return key_bits == 32 ? float_of_key(static_cast<u32>(key)) : value_of_key(key);
  };
  const double lower = value(search.lower.found);
  return lower + (value(search.upper.found) - lower) * search.share_of_upper;
}

}  // namespace

PercentileRule::PercentileRule(double share, bool has_weights, double total_weight)
    : alpha(share),
      is_weighted(has_weights),
      weight_scale(has_weights && total_weight > 0
                       ? std::ldexp(1.0F, std::clamp(51 - std::ilogb(total_weight), -126, 126))
                       : 1) {}

std::vector<double> select_percentiles(std::span<const PercentileRule> rules, size_t groups,
                                       u32 key_bits, RunSearches run) {
  constexpr size_t kSearchesAtOnce = 1024;  // bounds the memory of the weights
  const size_t count = rules.size() * groups;
  std::vector<double> values;
  while (values.size() < count) {
    std::vector<PercentileSearch> searches(std::min(kSearchesAtOnce, count - values.size()));
    for (size_t i = 0; i < searches.size(); ++i) {
      const PercentileRule& rule = rules[(values.size() + i) / groups];
      searches[i] = {rule.alpha, u32{rule.is_weighted}, rule.weight_scale, 0, {}, {}, 0};
    }
    run(searches, values.size());
    for (const PercentileSearch& search : searches) values.push_back(value_of(search, key_bits));
  }
  return values;
}

void run_searches_on_host(std::span<PercentileSearch> searches, u32 key_bits,
                          FunctionRef<void(u32 shift, std::span<i64> weights)> weigh,
                          Collective& collective) {
  std::vector<i64> weights;
  for (u32 shift = key_bits; shift > 0;) {
    shift -= kDigitBits;
    weights.assign(searches.size() * kSearchWeights, 0);
    weigh(shift, weights);
    collective.sum(weights);
    parallel_ranges(searches.size(), 64, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        take_digits(&searches[i], &weights[i * kSearchWeights], shift, key_bits);
    });
  }
}

double percentile_of(const PercentileRule& rule, size_t rows, FunctionRef<double(size_t)> value_of,
                     FunctionRef<double(size_t)> weight_of, Collective& collective) {
  constexpr size_t kRowsPerTask = 32768;
  struct Item {
    u64 key;
    i64 weight;
  };
  // Each task keeps only its items that still match, so the later passes cost next to nothing.
  std::vector<std::vector<Item>> parts(ceil_div(rows, kRowsPerTask));
  const auto weigh_all = [&](const PercentileSearch& search, u32 shift, std::span<i64> totals) {
    PerWorker sums{std::vector<i64>(kSearchWeights)};
    parallel_ranges(rows, kRowsPerTask, [&](size_t begin, size_t end) {
      std::vector<i64>& weights = sums.local();
      const auto weigh = [&](Item item) {
        const u32 index = weight_index(&search, item.key, shift);
        if (index < kSearchWeights) weights[index] += item.weight;
        return index < kSearchWeights;
      };
      std::vector<Item>& kept = parts[begin / kRowsPerTask];
      // A double's first two digits are mostly its exponent, which rules out few values.
      constexpr u32 kFirstKeptShift = 64 - 3 * kDigitBits;
      std::erase_if(kept, std::not_fn(weigh));
      for (size_t row = begin; shift >= kFirstKeptShift && row < end; ++row) {
        const Item item{ordered_key(value_of(row)),
                        rule.is_weighted ? std::llrint(weight_of(row) * rule.weight_scale) : 1};
        if (weigh(item) && shift == kFirstKeptShift) kept.push_back(item);
      }
    });
    sums.for_each([&](const std::vector<i64>& part) {
      std::ranges::transform(totals, part, totals.begin(), std::plus());
    });
  };
  return select_percentiles({&rule, 1}, 1, 64, [&](std::span<PercentileSearch> searches, size_t) {
    run_searches_on_host(
        searches, 64,
        [&](u32 shift, std::span<i64> weights) { weigh_all(searches[0], shift, weights); },
        collective);
  })[0];
}

}  // namespace ramet
