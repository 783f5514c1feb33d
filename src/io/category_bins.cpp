#include "io/category_bins.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace ramet {
namespace {

template <typename Value>
using Counts = std::unordered_map<Value, size_t>;

// Keeps categories until they cover 99% of the rows and fill max_bin, or until they get too rare.
// Equal counts go by value, so the order of the rows does not matter.
template <typename Value>
std::vector<Value> commonest(const Counts<Value>& counts, const EdgeRules& rules,
                             CategoryBins& bins) {
  std::vector<std::pair<Value, size_t>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  bins.distinct = ranked.size();
  for (const auto& entry : ranked) bins.present += entry.second;
  std::vector<Value> kept;
  size_t covered = 0;
  for (const auto& [value, count] : ranked) {
    const bool enough = covered * 100 >= bins.present * 99 && kept.size() + 1 >= rules.max_bin;
    const bool rare = count < rules.min_data_in_bin && kept.size() >= 2;
    if (enough || rare || kept.size() + 1 == kMostBins) break;
    kept.push_back(value);
    covered += count;
  }
  return kept;
}

BinMapper mapper_of_codes(size_t count) {
  std::vector<i32> codes(count);
  std::iota(codes.begin(), codes.end(), 0);
  return BinMapper::categorical(std::move(codes));
}

CategoryBins text_bins(const Table& table, size_t feature, const EdgeRules& rules) {
  Counts<std::string_view> counts;
  for (const auto& batch : table.batches) {
    const TextColumn& text = *batch->text(table.columns[feature]);
    for (size_t row = 0; row < batch->rows(); ++row) ++counts[text[row]];
  }
  counts.erase("");
  CategoryBins bins;
  const auto kept = commonest(counts, rules, bins);
  bins.mapper = mapper_of_codes(kept.size());
  bins.dictionary = Dictionary{true, {kept.begin(), kept.end()}, {}};
  return bins;
}

CategoryBins number_bins(const Table& table, size_t feature, const EdgeRules& rules) {
  CategoryBins bins;
  Counts<double> counts;
  std::vector<double> values;
  bool are_codes = true;
  for (const auto& batch : table.batches) {
    values.resize(batch->rows());
    batch->read_numbers(table.columns[feature], 0, values);
    for (const double raw : values) {
      const double value = flush_tiny(raw);
      if (value < 0) ++bins.negatives;
      if (value >= 0 && std::isfinite(value)) ++counts[value];
      if (value > -1) are_codes = are_codes && value == std::floor(value) && value < kMostCodes;
    }
  }
  std::vector<double> kept = commonest(counts, rules, bins);
  if (are_codes) {
    bins.mapper = BinMapper::categorical(std::vector<i32>(kept.begin(), kept.end()));
  } else {
    bins.mapper = mapper_of_codes(kept.size());
    bins.dictionary = Dictionary{false, {}, std::move(kept)};
  }
  return bins;
}

}  // namespace

CategoryBins find_category_bins(const Table& table, size_t feature, const EdgeRules& rules) {
  return table.is_text(feature) ? text_bins(table, feature, rules)
                                : number_bins(table, feature, rules);
}

}  // namespace ramet
