#include "treelearner/cpu/feature_search.h"

#include <algorithm>
#include <array>

#include "common/parallel.h"

namespace ramet {
namespace {

RAMET_VECTORIZED void subtract(Sums* __restrict from, const Sums* __restrict taken, size_t count) {
  for (size_t i = 0; i < count; ++i) from[i] = subtract_sums(from[i], taken[i]);
}

// As a cast rounds, in steps that AVX2 has.
double to_double(i64 x) {
  const auto bits = static_cast<u64>(x);
  const double high = double_from_bits(bits >> 32 ^ 0x4530000080000000) - 0x1.00000801p84;
  return high + double_from_bits((bits & 0xffffffff) | 0x4330000000000000);
}

// Whether the best gains of two leaves together surely stay under `bar`. It needs no division, and
// its margin is far above any rounding, so it only discards splits that would lose.
[[gnu::always_inline]] inline bool falls_short(Moments left, Moments right, double l1, double l2,
                                               double bar) {
  const double left_gradient = size_after_l1(left.gradient, l1);
  const double right_gradient = size_after_l1(right.gradient, l1);
  const double left_hessian = left.hessian + l2;
  const double right_hessian = right.hessian + l2;
  return left_gradient * left_gradient * right_hessian +
             right_gradient * right_gradient * left_hessian <
         bar * (1 - 0x1p-40) * left_hessian * right_hessian;
}

[[gnu::always_inline]] inline void try_if_hopeful(const SplitRules& rules, const LeafSearch& leaf,
                                                  SearchLists lists, const FeatureTraits& feature,
                                                  FeatureScan& scan, Cut cut) {
  if (is_feasible(&rules, &leaf, cut) &&
      !falls_short(moments_of(cut.left, leaf.unit),
                   moments_of(subtract_sums(leaf.total, cut.left), leaf.unit), rules.lambda_l1,
                   l2_for(&rules, cut.kind), scan.bar))
    try_cut(&rules, &leaf, lists, &feature, &scan, cut);
}

// For each bin, the sums of the bins before it.
struct RunningSums {
  // The missing bin is left out.
  RunningSums(const FeatureTraits& feature, std::span<const Sums> bins) {
    Sums sum = no_sums();
    for (size_t bin = 0;; ++bin) {
      gradients[bin] = sum.gradient;
      hessians[bin] = sum.hessian;
      counts[bin] = sum.count;
      if (bin == bins.size()) break;
      if (static_cast<i32>(bin) != feature.missing_bin) sum = add_sums(sum, bins[bin]);
    }
  }

  static bool suits(const FeatureTraits& feature) {
    constexpr size_t kFewestBins = 12;
    return feature.style == kByThreshold && feature.bins >= kFewestBins &&
           feature.bins <= kMostBins;
  }

  Sums operator[](size_t bin) const { return {gradients[bin], hessians[bin], counts[bin]}; }

  static constexpr size_t kMostBins = 256;
  std::array<i64, kMostBins + 1> gradients;
  std::array<i64, kMostBins + 1> hessians;
  std::array<i64, kMostBins + 1> counts;
};

// Flags the places where `below`, with `extra` added, might be the left side of a better split.
// Returns whether there are any.
RAMET_VECTORIZED bool flag_hopeful(const RunningSums& below, size_t places, Sums extra,
                                   const SplitRules& rules, const LeafSearch& leaf, double bar,
                                   i64* __restrict flags) {
  const Sums total = leaf.total;
  const FixedUnit unit = leaf.unit;
  const double l1 = rules.lambda_l1;
  const double l2 = rules.lambda_l2;
  const i64 fewest = rules.min_rows;
  const auto moments = [&](Sums sums) {
    return scaled_moments(to_double(sums.gradient), to_double(sums.hessian), sums.count, unit);
  };
  i64 any = 0;
  for (size_t i = 0; i < places; ++i) {
    const Sums left = add_sums(below[i], extra);
    const Sums right = subtract_sums(total, left);
    const i64 has_rows = ~((left.count - fewest) | (right.count - fewest)) >> 63 & 1;
    any |= flags[i] = falls_short(moments(left), moments(right), l1, l2, bar) ? 0 : has_rows;
  }
  return any != 0;
}

// Of the cuts that have `below`, with `extra` added, to their left.
RAMET_VECTORIZED float highest_part_bound(const RunningSums& below, size_t places, Sums extra,
                                          SplitFilter filter, Sums total) {
  u32 highest = 0;  // bounds are not negative, so their bits are in the same order
  for (size_t i = 0; i < places; ++i)
    highest = std::max(highest, float_bits(part_bound(filter, total, add_sums(below[i], extra))));
  return float_from_bits(highest);
}

float bound_of_feature(SplitFilter filter, Sums total, const FeatureTraits& feature,
                       std::span<const Sums> bins) {
  const Sums missing = feature.missing_bin == kNoBin ? no_sums() : bins[feature.missing_bin];
  float highest = 0;
  if (RunningSums::suits(feature)) {
    const RunningSums below(feature, bins);
    if (missing.count > 0)
      highest = highest_part_bound(below, bins.size() + 1, no_sums(), filter, total);
    return std::max(highest, highest_part_bound(below, bins.size(), missing, filter, total));
  }
  for (BinInScan at{0, {}, {}, missing}; at.bin < bins.size();
       at.below = sums_through(&feature, at), ++at.bin) {
    at.sums = bins[at.bin];
    highest = std::max(highest, bin_bound(filter, total, &feature, at));
  }
  return highest;
}

Sums implied_sums(const FeatureTraits& feature, std::span<const Sums> stored, Sums total) {
  if (feature.implied_bin == kNoBin) return no_sums();
  for (const Sums& sums : stored) total = subtract_sums(total, sums);
  return total;
}

std::span<const Sums> with_implied_bin(const FeatureTraits& feature, std::span<const Sums> stored,
                                       Sums implied, std::vector<Sums>& room) {
  if (feature.implied_bin == kNoBin) return stored;
  room.assign(stored.begin(), stored.end());
  room.insert(room.begin() + feature.implied_bin, implied);
  return room;
}

// Subtracts the sibling, if there is one, and visits the features that the leaf may split on.
template <typename Visit>
void visit_features(const LeafSearch& leaf, SearchLists lists,
                    std::span<const FeatureTraits> features, Sums* histogram, const Sums* sibling,
                    const Visit& visit) {
  for (const FeatureTraits& feature : features) {
    if (!has_feature(lists, leaf.built, feature.feature)) continue;
    const std::span stored(histogram + feature.first_entry, stored_bins(&feature));
    if (sibling != nullptr) subtract(stored.data(), sibling + feature.first_entry, stored.size());
    if (has_feature(lists, leaf.allowed, feature.feature)) visit(feature, stored);
  }
}

class FeatureSearch {
 public:
  FeatureSearch(const SplitRules& rules, const LeafSearch& leaf, SearchLists lists)
      : rules_(rules), leaf_(leaf), lists_(lists) {}

  void search(const FeatureTraits& feature, std::span<const Sums> stored) {
    const Sums implied = implied_sums(feature, stored, leaf_.total);
    // One side of any split is made of the stored bins alone.
    if (leaf_.total.count - implied.count < rules_.min_rows) return;
    const std::span<const Sums> bins = with_implied_bin(feature, stored, implied, all_bins_);
    if (sorts_categories(&leaf_, &feature)) {
      search_sorted(feature, bins);
    } else {
      search_in_order(feature, bins);
    }
  }

  FoundSplit result() { return std::move(best_); }

 private:
  void search_in_order(const FeatureTraits feature, std::span<const Sums> bins) {
    // Copies, which the compiler knows that no store can change.
    const SplitRules rules = rules_;
    const LeafSearch leaf = leaf_;
    FeatureScan scan =
        start_scan(&rules, &leaf, &feature, best_.candidate, threshold_choices(&feature));
    const Sums missing = feature.missing_bin == kNoBin ? no_sums() : bins[feature.missing_bin];
    const auto take_in = [&](u32 bin, Sums below) {
      const BinInScan at{bin, bins[bin], below, missing};
      const i32 only = scan.only_threshold;
      try_if_hopeful(rules, leaf, lists_, feature, scan, cut_at(&feature, only, at, false));
      try_if_hopeful(rules, leaf, lists_, feature, scan, cut_at(&feature, only, at, true));
      return sums_through(&feature, at);
    };
    if (!RunningSums::suits(feature)) {
      Sums below = no_sums();
      for (u32 bin = 0; bin < bins.size(); ++bin) below = take_in(bin, below);
    } else {
      sift(feature, bins, missing, scan.bar, take_in);
    }
    best_.candidate = scan.best;
  }

  // Takes in only the bins that a vectorised test cannot rule out. `bar` rises as they are.
  template <typename TakeIn>
  void sift(const FeatureTraits& feature, std::span<const Sums> bins, Sums missing,
            const double& bar, const TakeIn& take_in) const {
    const RunningSums below(feature, bins);
    std::array<i64, RunningSums::kMostBins + 1> flags;
    // With the missing rows a bin cuts before itself, and without them after.
    for (u32 after = 0; after < (missing.count > 0 ? 2U : 1U); ++after) {
      const auto flag = [&] {
        return flag_hopeful(below, bins.size() + after, after == 0 ? missing : no_sums(), rules_,
                            leaf_, bar, flags.data());
      };
      if (!flag()) continue;
      // A few bins from all over the feature first raise the bar for the others.
      constexpr u32 kProbeStep = 16;
      size_t probes = 0;
      for (u32 bin = kProbeStep / 2; bin < bins.size(); bin += kProbeStep) {
        if (flags[bin + after] == 0) continue;
        take_in(bin, below[bin]);
        ++probes;
      }
      if (probes > 2) flag();
      for (u32 bin = 0; bin < bins.size(); ++bin) {
        if (flags[bin + after] != 0) take_in(bin, below[bin]);
      }
    }
  }

  void search_sorted(const FeatureTraits& feature, std::span<const Sums> bins) {
    order_.clear();
    const float smoothing = category_smoothing(&rules_, &leaf_);
    const auto bin_of = [](u64 key) { return static_cast<u16>(key); };
    for (u32 bin = 0; bin < bins.size(); ++bin) {
      if (is_sortable(&rules_, bin, bins[bin]))
        order_.push_back(category_key(smoothing, bin, bins[bin]));
    }
    const u32 most = most_listed(&rules_, order_.size());
    FeatureScan scan = start_scan(&rules_, &leaf_, &feature, best_.candidate, most);
    const auto walk_from = [&](u32 kind, const auto& comes_first) {
      std::partial_sort(order_.begin(), order_.begin() + most, order_.end(), comes_first);
      CategoryWalk walk{no_sums(), 0, 0};
      for (u32 i = 0; i < most; ++i) {
        const Cut cut = list_category(&rules_, &leaf_, scan.only_threshold, &walk, kind,
                                      bins[bin_of(order_[i])]);
        try_if_hopeful(rules_, leaf_, lists_, feature, scan, cut);
      }
      if (!is_better(scan.best, best_.candidate)) return;
      best_.candidate = scan.best;
      best_.sorted_bins.clear();
      for (u32 i = 0; i < scan.best.threshold; ++i) best_.sorted_bins.push_back(bin_of(order_[i]));
    };
    walk_from(kLowestCategories, std::less());
    walk_from(kHighestCategories, std::greater());
  }

  const SplitRules& rules_;
  const LeafSearch& leaf_;
  SearchLists lists_;
  FoundSplit best_;
  std::vector<Sums> all_bins_;
  std::vector<u64> order_;  // category keys
};

}  // namespace

FoundSplit search_features(const SplitRules& rules, const LeafSearch& leaf, SearchLists lists,
                           std::span<const FeatureTraits> features, Sums* histogram,
                           const Sums* sibling) {
  FeatureSearch search(rules, leaf, lists);
  visit_features(
      leaf, lists, features, histogram, sibling,
      [&](const FeatureTraits& feature, auto stored) { search.search(feature, stored); });
  return search.result();
}

void bound_features(SplitFilter filter, const LeafSearch& leaf, SearchLists lists,
                    std::span<const FeatureTraits> features, Sums* histogram, const Sums* sibling,
                    float* bounds) {
  std::vector<Sums> room;
  const auto bound = [&](const FeatureTraits& feature, std::span<const Sums> stored) {
    const Sums implied = implied_sums(feature, stored, leaf.total);
    bounds[feature.feature] = bound_of_feature(filter, leaf.total, feature,
                                               with_implied_bin(feature, stored, implied, room));
  };
  visit_features(leaf, lists, features, histogram, sibling, bound);
}

}  // namespace ramet
