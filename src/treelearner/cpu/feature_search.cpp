#include "treelearner/cpu/feature_search.h"

#include <algorithm>

#include "common/parallel.h"

namespace ramet {
namespace {

RAMET_VECTORIZED void subtract(Sums* __restrict from, const Sums* __restrict taken, size_t count) {
  for (size_t i = 0; i < count; ++i) from[i] = subtract_sums(from[i], taken[i]);
}

class FeatureSearch {
 public:
  FeatureSearch(const SplitRules& rules, const LeafSearch& leaf, SearchLists lists)
      : rules_(rules), leaf_(leaf), lists_(lists) {}

  void search(const FeatureTraits& feature, std::span<const Sums> stored) {
    std::span<const Sums> bins = stored;
    if (feature.implied_bin != kNoBin) {
      Sums rest = no_sums();
      for (const Sums& sums : stored) rest = add_sums(rest, sums);
      // One side of any split is made of these bins alone.
      if (rest.count < rules_.min_rows) return;
      all_bins_.assign(stored.begin(), stored.end());
      all_bins_.insert(all_bins_.begin() + feature.implied_bin, subtract_sums(leaf_.total, rest));
      bins = all_bins_;
    }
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
    Sums below = no_sums();
    for (u32 bin = 0; bin < bins.size(); ++bin) {
      below = scan_bin(&rules, &leaf, lists_, &feature, &scan, missing, below, bin, bins[bin]);
    }
    best_.candidate = scan.best;
  }

  void search_sorted(const FeatureTraits& feature, std::span<const Sums> bins) {
    order_.clear();
    for (u32 bin = 0; bin < bins.size(); ++bin) {
      if (is_sortable(&rules_, bin, bins[bin]))
        order_.emplace_back(category_key(&rules_, &leaf_, bins[bin]), bin);
    }
    const u32 most = most_listed(&rules_, order_.size());
    FeatureScan scan = start_scan(&rules_, &leaf_, &feature, best_.candidate, most);
    const auto walk_from = [&](u32 kind, const auto& comes_first) {
      std::partial_sort(order_.begin(), order_.begin() + most, order_.end(), comes_first);
      CategoryWalk walk{no_sums(), 0, 0};
      for (u32 i = 0; i < most; ++i) {
        walk_category(&rules_, &leaf_, lists_, &feature, &scan, &walk, kind,
                      bins[order_[i].second]);
      }
      if (!is_better(scan.best, best_.candidate)) return;
      best_.candidate = scan.best;
      best_.sorted_bins.clear();
      for (u32 i = 0; i < scan.best.threshold; ++i) best_.sorted_bins.push_back(order_[i].second);
    };
    walk_from(kLowestCategories, std::less());
    walk_from(kHighestCategories, std::greater());
  }

  const SplitRules& rules_;
  const LeafSearch& leaf_;
  SearchLists lists_;
  FoundSplit best_;
  std::vector<Sums> all_bins_;
  std::vector<std::pair<u64, u16>> order_;
};

}  // namespace

FoundSplit search_features(const SplitRules& rules, const LeafSearch& leaf, SearchLists lists,
                           std::span<const FeatureTraits> features, Sums* histogram,
                           const Sums* sibling) {
  FeatureSearch search(rules, leaf, lists);
  for (const FeatureTraits& feature : features) {
    if (!has_feature(lists, leaf.built, feature.feature)) continue;
    const std::span stored(histogram + feature.first_entry,
                           feature.bins - (feature.implied_bin == kNoBin ? 0 : 1));
    if (sibling != nullptr) subtract(stored.data(), sibling + feature.first_entry, stored.size());
    if (has_feature(lists, leaf.allowed, feature.feature)) search.search(feature, stored);
  }
  return search.result();
}

}  // namespace ramet
