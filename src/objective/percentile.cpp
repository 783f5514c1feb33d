#include "objective/percentile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/host_buffer.h"
#include "common/parallel.h"

namespace ramet {
namespace {

// The search for the first key whose running weight passes `wanted`.
struct KeySearch {
  void take_digit(std::span<const i64> weights, u32 shift) {
    u64 digit = 0;
    while (digit + 1 < kDigitValues && wanted >= weights[digit]) wanted -= weights[digit++];
    query.found |= digit << shift;
  }

  DigitQuery query;
  i64 wanted = 0;  // less the weight of the keys below those that still match
};

// The two values that a percentile lies between.
struct GroupSearch {
  void aim(const PercentileRule& rule, i64 total) {
    is_empty = total == 0;
    const double place = rule.alpha * static_cast<double>(total - (rule.is_weighted ? 0 : 1));
    lower.wanted = std::min(static_cast<i64>(place), total - 1);
    upper.wanted = rule.is_weighted ? lower.wanted : std::min(lower.wanted + 1, total - 1);
    share_of_upper = place - std::floor(place);
  }

  double value(u32 key_bits) const {
    const auto value_of = [&](const KeySearch& search) -> double {
      const u64 key = search.query.found;
      return key_bits == 32 ? float_of_key(static_cast<u32>(key)) : value_of_key(key);
    };
    return is_empty ? 0 : value_of(lower) + (value_of(upper) - value_of(lower)) * share_of_upper;
  }

  KeySearch lower;
  KeySearch upper;
  double share_of_upper = 0;
  bool is_empty = false;
};

void find_keys(const PercentileRule& rule, std::span<GroupSearch> searches, u32 key_bits,
               WeighDigits weigh_digits, Collective& collective) {
  for (u32 shift = key_bits; shift > 0;) {
    const bool is_first = shift == key_bits;
    shift -= kDigitBits;
    std::vector<DigitQuery> queries;
    for (const GroupSearch& search : searches) {
      queries.push_back(search.lower.query);
      if (search.upper.query != search.lower.query) queries.push_back(search.upper.query);
    }
    std::vector<i64> weights = weigh_digits(queries, shift);
    collective.sum(weights);
    const i64* next = weights.data();
    for (GroupSearch& search : searches) {
      if (is_first) search.aim(rule, std::accumulate(next, next + kDigitValues, i64{0}));
      const bool are_apart = search.upper.query != search.lower.query;
      search.lower.take_digit({next, kDigitValues}, shift);
      if (are_apart) next += kDigitValues;
      search.upper.take_digit({next, kDigitValues}, shift);
      next += kDigitValues;
    }
  }
}

}  // namespace

PercentileRule::PercentileRule(double share, bool has_weights, double total_weight)
    : alpha(share),
      is_weighted(has_weights),
      weight_scale(has_weights && total_weight > 0
                       ? std::ldexp(1.0F, std::clamp(51 - std::ilogb(total_weight), -126, 126))
                       : 1) {}

std::vector<double> select_percentiles(const PercentileRule& rule, size_t groups, u32 key_bits,
                                       WeighDigits weigh_digits, Collective& collective) {
  constexpr size_t kGroupsAtOnce = 1024;  // bounds the memory of the weights
  std::vector<double> values;
  while (values.size() < groups) {
    std::vector<GroupSearch> searches(std::min(kGroupsAtOnce, groups - values.size()));
    for (u32 group = values.size(); GroupSearch & search : searches)
      search.lower.query = search.upper.query = {group++, 0};
    find_keys(rule, searches, key_bits, weigh_digits, collective);
    for (const GroupSearch& search : searches) values.push_back(search.value(key_bits));
  }
  return values;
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
  const auto weigh_digits = [&](std::span<const DigitQuery> queries, u32 shift) {
    PerWorker sums{std::vector<i64>(queries.size() * kDigitValues)};
    parallel_ranges(rows, kRowsPerTask, [&](size_t begin, size_t end) {
      std::vector<i64>& weights = sums.local();
      const auto weigh = [&](Item item) {
        for (size_t i = 0; i < queries.size(); ++i) {
          const u32 digit = digit_of(item.key, queries[i].found, shift);
          if (digit == kDigitValues) continue;
          weights[i * kDigitValues + digit] += item.weight;
          return true;
        }
        return false;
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
    std::vector<i64> totals(queries.size() * kDigitValues);
    sums.for_each([&](const std::vector<i64>& part) {
      std::ranges::transform(totals, part, totals.begin(), std::plus());
    });
    return totals;
  };
  return select_percentiles(rule, 1, 64, weigh_digits, collective)[0];
}

}  // namespace ramet
