#include "objective/percentile.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/parallel.h"
#include "math/ordered_key.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

ExactSum weight_of(std::span<const WeightedValue> values, ExactSum sum = {}) {
  for (const WeightedValue& item : values) sum.add(item.weight);
  return sum;
}

bool passes(ExactSum weight, double wanted) {
  weight.add(-wanted);
  return weight.value() > 0;
}

// These find, in each group, the first value whose running weight passes the wanted one, or else
// the last value.

double select_here(std::span<WeightedValue> values, double wanted, bool is_weighted) {
  if (values.empty()) return 0;
  if (!is_weighted) {
    const auto found =
        values.begin() + std::min(static_cast<std::ptrdiff_t>(wanted), std::ssize(values) - 1);
    std::ranges::nth_element(values, found, {}, &WeightedValue::value);
    return found->value;
  }
  for (ExactSum below; values.size() > 1;) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle, {}, &WeightedValue::value);
    const ExactSum through = weight_of({values.begin(), middle}, below);
    if (passes(through, wanted)) {
      values = {values.begin(), middle};
    } else {
      values = {middle, values.end()};
      below = through;
    }
  }
  return values[0].value;
}

// No values travel: the ranks halve the range of doubles, by summing the weights below its middle.
std::vector<double> select_together(std::span<WeightedValues> groups,
                                    std::span<const double> wanted, Collective& collective) {
  struct Search {
    std::span<WeightedValue> values;  // from the key `low` to the key `high`
    u64 low;
    u64 high;
    ExactSum below{};
    size_t lower_half = 0;
    u64 middle() const { return low + (high - low) / 2; }
  };
  const u64 lowest = ordered_key(-std::numeric_limits<double>::infinity());
  std::vector<i64> tops;
  for (const WeightedValues& values : groups) {
    const u64 top = values.empty()
                        ? lowest
                        : ordered_key(std::ranges::max(values, {}, &WeightedValue::value).value);
    tops.push_back(static_cast<i64>(top ^ RAMET_SIGN_BIT));
  }
  collective.maximum(tops);
  std::vector<Search> searches;
  for (size_t i = 0; i < groups.size(); ++i)
    searches.push_back({groups[i], lowest, tops[i] ^ RAMET_SIGN_BIT});

  std::vector<ExactSum> through(searches.size());
  while (std::ranges::any_of(searches,
                             [](const Search& search) { return search.low < search.high; })) {
    parallel_for(searches.size(), [&](size_t i) {
      Search& search = searches[i];
      const auto is_low = [&](const WeightedValue& item) {
        return ordered_key(item.value) <= search.middle();
      };
      search.lower_half = std::partition(search.values.begin(), search.values.end(), is_low) -
                          search.values.begin();
      through[i] = weight_of(search.values.first(search.lower_half), search.below);
    });
    std::vector<ExactSum> totals = through;
    collective.sum_records(std::span(totals));
    for (size_t i = 0; i < searches.size(); ++i) {
      Search& search = searches[i];
      if (search.low == search.high || passes(totals[i], wanted[i])) {
        search = {search.values.first(search.lower_half), search.low, search.middle(),
                  search.below};
      } else {
        search = {search.values.subspan(search.lower_half), search.middle() + 1, search.high,
                  through[i]};
      }
    }
  }
  std::vector<double> found;
  found.reserve(searches.size());
  for (const Search& search : searches)
    found.push_back(search.low == lowest ? 0 : value_of_key(search.low));
  return found;
}

}  // namespace

std::vector<double> percentiles(std::vector<WeightedValues> groups, double alpha, bool is_weighted,
                                Collective& collective) {
  const size_t count = groups.size();
  const auto select = [&](std::span<const double> wanted) {
    if (collective.is_shared()) return select_together(groups, wanted, collective);
    std::vector<double> found(count);
    parallel_for(count,
                 [&](size_t i) { found[i] = select_here(groups[i], wanted[i], is_weighted); });
    return found;
  };
  std::vector<ExactSum> totals(count);
  parallel_for(count, [&](size_t i) {
    if (is_weighted) {
      totals[i] = weight_of(groups[i]);
    } else {
      totals[i].add(static_cast<double>(groups[i].size()));
    }
  });
  collective.sum_records(std::span(totals));
  std::vector<double> places(count);
  for (size_t i = 0; i < count; ++i)
    places[i] = alpha * (totals[i].value() - (is_weighted ? 0 : 1));

  std::vector<double> results = select(places);
  if (is_weighted) return results;
  std::vector<double> next_places(count);
  for (size_t i = 0; i < count; ++i) next_places[i] = std::floor(places[i]) + 1;
  const std::vector<double> above = select(next_places);
  for (size_t i = 0; i < count; ++i)
    results[i] += (above[i] - results[i]) * (places[i] - std::floor(places[i]));
  return results;
}

}  // namespace ramet
