#include "predict/cell_plan.h"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "common/error.h"

namespace ramet {
namespace {

constexpr size_t kMostThresholds = kHighestRank - kLowestRank;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

// Those of one feature, kind and treatment can share a cell.
struct CellPlan::Need {
  static Need of(const TreeNode& node) {
    if (node.is_categorical()) return {node.feature, kCodeCell};
    const bool knows_missing = (node.decision & (kZeroMissingDecision | kNanMissingDecision)) != 0;
    return {node.feature, kRankCell, knows_missing ? node.decision : 0U, node.threshold};
  }
  auto cell() const { return std::tuple(feature, kind, treatment); }
  auto operator<=>(const Need&) const = default;  // NOLINT(modernize-use-nullptr)

  i32 feature;
  u32 kind;
  u32 treatment = 0;  // of missing values, as the bits of a decision
  double threshold = 0;
};

CellPlan::CellPlan(std::span<const Tree> trees) {
  std::vector<Need> needs;
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes) needs.push_back(Need::of(node));
    for (const LinearTerms& terms : tree.linear) {
      for (const i32 feature : terms.features) needs.push_back({feature, kValueCell});
    }
  }
  std::sort(needs.begin(), needs.end());
  needs.erase(std::unique(needs.begin(), needs.end()), needs.end());

  std::vector<u32> rank_tests;
  for (size_t begin = 0, end = 0; begin < needs.size(); begin = end) {
    while (end < needs.size() && end - begin < kMostThresholds &&
           needs[end].cell() == needs[begin].cell())
      rank_tests.push_back(block_bytes | static_cast<u8>(end++ - begin + kLowestRank));
    add_rule(std::span(needs).subspan(begin, end - begin));
  }
  first_rules.push_back(rules.size());

  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes) {
      const auto need = std::lower_bound(needs.begin(), needs.end(), Need::of(node));
      tests_.push_back(node.is_categorical() ? add_set(tree, node)
                                             : rank_tests[need - needs.begin()]);
    }
    first_tests_.push_back(tests_.size());
  }
  if (std::max({block_bytes, sets.size(), keys.size()}) >= RAMET_SET_TEST)
    fail(ErrorKind::kData,
         "the model has too many thresholds or categories; predict with fewer rounds");
}

void CellPlan::add_rule(std::span<const Need> needs) {
  if (features.empty() || features.back() != static_cast<u32>(needs[0].feature)) {
    features.push_back(needs[0].feature);
    first_rules.push_back(rules.size());
  }
  CellRule& rule =
      rules.emplace_back(CellRule{needs[0].kind, static_cast<u32>(block_bytes), 0, 0, 0, 0});
  block_bytes += rule.kind * kLanes;
  bounds_.emplace_back();
  indexes_.emplace_back();
  if (rule.kind == kRankCell) add_thresholds(needs, rule);
}

void CellPlan::add_thresholds(std::span<const Need> needs, CellRule& rule) {
  std::vector<double>& bounds = bounds_.back();
  for (const Need& need : needs) bounds.push_back(need.threshold);
  bounds.push_back(kInfinity);
  indexes_.back() = BoundIndex(bounds, std::numeric_limits<size_t>::max());

  rule.first_key = keys.size();
  rule.levels = std::bit_width(needs.size());
  keys.push_back(0);
  for (u32 level = 0; level < rule.levels; ++level) {
    const size_t spacing = size_t{1} << (rule.levels - level);
    for (size_t at = spacing / 2 - 1; at < size_t{1} << rule.levels; at += spacing)
      keys.push_back(soft_key(double_bits(bounds[std::min(at, needs.size())])));
  }
  const auto rank_of = [&](double value) {
    const auto goes_right = [&](const Need& need) {
      return !number_goes_left(need.treatment, need.threshold, value);
    };
    return static_cast<i32>(std::ranges::count_if(needs, goes_right)) + kLowestRank;
  };
  rule.nan_rank = rank_of(std::nan(""));
  rule.zero_rank = rank_of(0);
}

u32 CellPlan::add_set(const Tree& tree, const TreeNode& node) {
  const u32 test = RAMET_SET_TEST | sets.size();
  const std::span<const u32> words = tree.bitset(node);
  // No code has the highest bit, so RAMET_NO_CODE stays outside.
  const size_t count = std::min<size_t>(words.size(), size_t{1} << 26);
  sets.insert(sets.end(), {place_of(node.feature, kCodeCell), static_cast<u32>(count)});
  sets.insert(sets.end(), words.begin(), words.begin() + count);
  return test;
}

size_t CellPlan::column_of(size_t feature) const {
  return std::ranges::lower_bound(features, feature) - features.begin();
}

u32 CellPlan::place_of(size_t feature, u32 kind) const {
  const std::span<const CellRule> own = rules_of(column_of(feature));
  return std::ranges::lower_bound(own, kind, {}, &CellRule::kind)->place;
}

void CellPlan::store(size_t column, std::span<const double> values, u8* block, size_t lane) const {
  constexpr size_t kFewestIndexed = 8;
  const size_t count = values.size();
  for (size_t index = first_rules[column]; index < first_rules[column + 1]; ++index) {
    const CellRule rule = rules[index];
    if (rule.kind != kRankCell || count < kFewestIndexed) {
      for (size_t i = 0; i < count; ++i)
        store_cell(rule, keys.data(), double_bits(values[i]), block, lane + i);
      continue;
    }
    std::array<u16, kLanes> below;
    indexes_[index].count_below(values, rule.nan_rank - kLowestRank, below.data());
    u8* const cells = block + rule.place + lane;
    for (size_t i = 0; i < count; ++i) cells[i] = below[i] + kLowestRank;
    const auto& bounds = bounds_[index];
    if (std::ranges::lower_bound(bounds, 0.0) - bounds.begin() + kLowestRank == rule.zero_rank)
      continue;
    for (size_t i = 0; i < count; ++i) {
      if (flush_tiny(values[i]) == 0) cells[i] = rule.zero_rank;
    }
  }
}

}  // namespace ramet
