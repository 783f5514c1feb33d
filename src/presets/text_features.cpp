#include "presets/text_features.h"

#include <numeric>
#include <unordered_map>

#include "common/parallel.h"
#include "math/elementary.h"
#include "presets/sparse_ridge.h"

namespace ramet {
namespace {

constexpr size_t kSampledRows = 200'000;
constexpr size_t kMostTokens = 1 << 15;
// A weight is stored as a whole number of these parts of a standard deviation.
constexpr double kWeightSteps = 4096;

struct TokenCount {
  u64 hash;
  u64 rows;
};

// The commonest that occur in more than one of the sampled rows, in order of their hashes.
std::vector<TokenCount> recurring_tokens(const Dataset& data, const TokenLists& texts, u64 odds,
                                         Collective& collective) {
  std::unordered_map<u64, u64> rows_with;
  std::vector<u32> distinct;
  for (size_t row = 0; row < data.rows; ++row) {
    if (data.targets.weight(row) == 0 || !is_drawn(0, data.first_row + row, odds)) continue;
    distinct.assign(texts[row].begin(), texts[row].end());
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    for (const u32 token : distinct) ++rows_with[token];
  }
  std::vector<TokenCount> counts;
  for (const auto& [hash, rows] : std::exchange(rows_with, {})) counts.push_back({hash, rows});
  for (const TokenCount& count : collective.gather_items(std::exchange(counts, {})))
    rows_with[count.hash] += count.rows;
  for (const auto& [hash, rows] : rows_with) {
    if (rows > 1) counts.push_back({hash, rows});
  }
  std::ranges::sort(counts, std::greater(),
                    [](TokenCount count) { return std::pair(count.rows, count.hash); });
  counts.resize(std::min(counts.size(), kMostTokens));
  std::ranges::sort(counts, {}, &TokenCount::hash);
  return counts;
}

}  // namespace

TextFeatures::TextFeatures(const Dataset& data, size_t column, Collective& collective)
    : column_(column), collective_(collective) {
  const TokenLists& texts = *data.sources.texts.at(column);
  const auto all_rows = static_cast<double>(collective.total(data.rows));
  const double sampled_rows = std::min<double>(all_rows, kSampledRows);
  std::unordered_map<u32, u32> places;
  double squares = 0;
  double uses = 0;
  for (const auto [hash, rows] :
       recurring_tokens(data, texts, odds_of(sampled_rows / all_rows), collective)) {
    places[hash] = hashes_.size();
    hashes_.push_back(hash);
    rows_with_.push_back(rows);
    // The inverse document frequency.
    const auto count = static_cast<double>(rows);
    const double rarity = rarities_.emplace_back(1 + portable_log(1 + sampled_rows / count));
    squares += count * rarity * rarity;
    uses += count;
  }
  // A typical row then has a length near 1.
  for (double& rarity : rarities_) rarity /= std::sqrt(squares / uses);

  std::vector<u32> own;
  known_ = collect_tokens(data.rows, [&](size_t row) {
    own.clear();
    for (const u32 token : texts[row]) {
      if (const auto found = places.find(token); found != places.end())
        own.push_back(found->second);
    }
    return std::span(own);
  });
  for (size_t row = 0; row < data.rows; ++row)
    scales_.push_back(derived_from_tokens(kTokenScore, 1, texts[row].size()));
}

void TextFeatures::add_counts(size_t most_words, FeaturePlan& plan) const {
  constexpr u64 kFewestRows = 5;
  plan.add({.kind = kTextLength, .first = column_}, true);
  std::vector<size_t> order(hashes_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t place) { return rows_with_[place]; });
  for (const size_t place : std::span(order).first(std::min(order.size(), most_words))) {
    if (rows_with_[place] >= kFewestRows)
      plan.add({.kind = kTokenCount, .first = column_, .option = hashes_[place]}, true);
  }
}

void TextFeatures::add_scores(const LabelView& labels, FeaturePlan& plan) const {
  constexpr double kPenalty = 2;
  if (hashes_.empty()) return;
  const SparseRidge ridge(known_, scales_, rarities_, collective_);
  for (const std::vector<WeightedValue>& responses : labels.responses) {
    std::vector<SparseRidge::Fits> weights = ridge.solve(responses, labels.fit_of, kPenalty);
    Derivation score{.kind = kTokenScore, .first = column_, .fallback = 0};
    for (size_t place = 0; place < weights.size(); ++place) {
      for (double& weight : weights[place])
        weight = std::round(weight * rarities_[place] * kWeightSteps);
      if (weights[place].back() == 0) continue;
      score.keys.push_back(hashes_[place]);
      score.values.push_back(weights[place].back());
    }
    std::vector<float>& values = plan.own_values[plan.add(std::move(score), true)];
    values.resize(scales_.size());
    parallel_ranges(values.size(), 4096, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        double sum = 0;
        for (const u32 place : known_[row]) sum += weights[place][labels.fit_of[row]];
        values[row] = static_cast<float>(sum * scales_[row]);
      }
    });
  }
}

}  // namespace ramet
