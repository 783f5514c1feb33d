#include "metric/ranked_sums.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/radix_sort.h"

namespace ramet {
namespace {

constexpr u64 kHighestKey = ~u64{0};

void add_weights(RankedRow& to, const RankedRow& from) {
  to.positives += from.positives;
  to.negatives += from.negatives;
}

// Also merges the rows of each key.
void sort_by_key(std::vector<RankedRow>& rows) {
  std::vector<RankedRow> scratch;
  radix_sort(rows, scratch, [](const RankedRow& row) { return row.key; });
  size_t kept = 0;
  for (const RankedRow& row : rows) {
    if (kept > 0 && rows[kept - 1].key == row.key) {
      add_weights(rows[kept - 1], row);
    } else {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
}

// Cuts the keys into ranges with few enough rows for one rank to hold.
std::vector<u64> last_keys_of_ranges(std::span<const RankedRow> sorted, Collective& collective) {
  const size_t step = ceil_div(size_t{1} << 20, collective.ranks());
  std::vector<u64> marks;
  for (size_t i = step; i < sorted.size(); i += step) marks.push_back(sorted[i].key);
  marks = collective.gather_items(std::move(marks));
  std::ranges::sort(marks);
  std::vector<u64> last_keys;
  for (size_t i = collective.ranks(); i < marks.size(); i += collective.ranks())
    last_keys.push_back(marks[i]);
  last_keys.push_back(kHighestKey);
  return last_keys;
}

}  // namespace

RankedSums sum_ranked_rows(std::vector<RankedRow> rows, const RankedRule& rule,
                           Collective& collective) {
  sort_by_key(rows);
  RankedSums sums{{}, {0, 0, 0}};
  for (const RankedRow& row : rows) add_weights(sums.weights, row);
  collective.sum_records(std::span(&sums.weights, 1));
  sums.weights.key = kHighestKey;

  RankedRow below{0, 0, 0};
  auto next = rows.begin();
  for (const u64 last_key : last_keys_of_ranges(rows, collective)) {
    const auto end = std::ranges::upper_bound(next, rows.end(), last_key, {}, &RankedRow::key);
    std::vector<RankedRow> range =
        collective.gather_items(std::vector(std::exchange(next, end), end));
    if (collective.is_shared()) sort_by_key(range);
    // A row before the range and one after it stand for all the others.
    range.insert(range.begin(), below);
    for (size_t i = 1; i < range.size(); ++i) add_weights(range[i], range[i - 1]);
    below = {0, range.back().positives, range.back().negatives};
    range.push_back(sums.weights);
    sums.terms.add(sum_over_rows(range.size() - 2, [&](size_t i) {
      return ranked_term(rule, range.data(), range.size(), i + 1);
    }));
  }
  return sums;
}

}  // namespace ramet
