// The search for a leaf's best split, one histogram bin at a time. Callers own the loops over
// memory. Candidates have one total order, so a search may be cut into pieces in any way.
#ifndef RAMET_MATH_SPLIT_SCAN_H
#define RAMET_MATH_SPLIT_SCAN_H

#include "math/bin_access.h"
#include "math/ordered_key.h"
#include "math/random.h"
#include "math/split_gain.h"

RAMET_SHARED_BEGIN

enum { kNone = -1 };

enum { kByThreshold, kOneCategory, kSortedCategories };

// A feature, and where a histogram holds it: stored bin i is entry first_entry + i * entry_stride.
typedef struct {
  double gain_factor;
  u32 feature;
  u32 first_entry;
  u32 entry_stride;
  u32 bins;
  i32 implied_bin;
  i32 missing_bin;
  u32 style;
  i32 monotone;
} FeatureTraits;

// A leaf to be split. The last fields are places in SearchLists, or kNone.
typedef struct {
  Sums total;
  FixedUnit unit;
  double output;
  double gain_floor;  // what its children together must beat
  OutputBounds bounds;
  double monotone_factor;  // on the gain of monotone features
  u64 draw_key;
  u32 tree;  // among those of the round
  i32 forced_threshold;
  i32 built;        // in words: a bit for each feature that its histogram holds
  i32 allowed;      // in words: a bit for each of those that it may split on
  i32 costs;        // in numbers: a charge for each feature
  i32 step_bounds;  // in words: for each feature, kNone or where its bounds are in numbers

} LeafSearch;

// With `sibling_slot`, `slot` holds the parent's histogram, and the sibling's is first taken from
// it.
typedef struct {
  u32 slot;
  i32 sibling_slot;
  LeafSearch leaf;
} SearchJob;

typedef struct {
  RAMET_GLOBAL const u32* words;
  RAMET_GLOBAL const double* numbers;
} SearchLists;

// In order of preference among equal gains.
enum { kMissingLeft, kMissingRight, kCategoryAlone, kLowestCategories, kHighestCategories };

typedef struct {
  double gain;
  double children_gain;
  Sums left;
  i32 feature;  // kNone if there is no split
  u16 kind;
  u16 threshold;  // a bin, or how many sorted categories go left
} SplitCandidate;

RAMET_FUNCTION SplitCandidate no_split() {
  const SplitCandidate none = {0, 0, {0, 0, 0}, kNone, 0, 0};
  return none;
}

// Among equal gains the first feature wins, and then what LightGBM's scans would meet first.
RAMET_FUNCTION bool is_better(SplitCandidate a, SplitCandidate b) {
  if (a.gain != b.gain) return a.gain > b.gain;
  if (a.feature != b.feature) return a.feature < b.feature;
  if (a.children_gain != b.children_gain) return a.children_gain > b.children_gain;
  if (a.kind != b.kind) return a.kind < b.kind;
  return a.kind == kMissingLeft ? a.threshold > b.threshold : a.threshold < b.threshold;
}

// `set` is a leaf's `built` or `allowed`.
RAMET_FUNCTION bool has_feature(SearchLists lists, i32 set, u32 feature) {
  return set == kNone || (lists.words[set + (feature >> 5)] >> (feature & 31) & 1) != 0;
}

// A forced split on categories takes one of them.
RAMET_FUNCTION bool sorts_categories(const LeafSearch* leaf, const FeatureTraits* feature) {
  return feature->style == kSortedCategories && leaf->forced_threshold == kNone;
}

RAMET_FUNCTION double l2_for(const SplitRules* rules, u32 kind) {
  return kind >= kLowestCategories ? rules->lambda_l2 + rules->cat_l2 : rules->lambda_l2;
}

// Bounds by threshold are four numbers each: the left child's two, then the right child's.
RAMET_FUNCTION OutputBounds child_bounds(const LeafSearch* leaf, SearchLists lists, u32 feature,
                                         u32 threshold, bool right) {
  const i32 steps =
      leaf->step_bounds == kNone ? kNone : (i32)lists.words[leaf->step_bounds + feature];
  if (steps == kNone) return leaf->bounds;
  RAMET_GLOBAL const double* at = lists.numbers + steps + (4 * threshold + (right ? 2 : 0));
  const OutputBounds bounds = {at[0], at[1]};
  return bounds;
}

RAMET_FUNCTION double child_output(const SplitRules* rules, const LeafSearch* leaf,
                                   SearchLists lists, SplitCandidate split, bool right) {
  const Sums sums = right ? subtract_sums(leaf->total, split.left) : split.left;
  return leaf_output(moments_of(sums, leaf->unit), rules, l2_for(rules, split.kind), leaf->output,
                     child_bounds(leaf, lists, (u32)split.feature, split.threshold, right));
}

// A search through one feature of one leaf.
typedef struct {
  SplitCandidate best;
  double bar;          // a children's gain that is known to be needed
  i32 only_threshold;  // or kNone to try all
} FeatureScan;

// `best` may come from other features. `choices` is how many thresholds there are to draw from.
RAMET_FUNCTION FeatureScan start_scan(const SplitRules* rules, const LeafSearch* leaf,
                                      const FeatureTraits* feature, SplitCandidate best,
                                      u32 choices) {
  FeatureScan scan = {best, leaf->gain_floor, leaf->forced_threshold};
  if (best.feature != kNone && rules->weighs_features == 0) scan.bar = best.children_gain;
  if (rules->draws_thresholds != 0 && scan.only_threshold == kNone && choices > 0) {
    const u32 drawn = (u32)((mix(leaf->draw_key, feature->feature) >> 32) * choices >> 32);
    scan.only_threshold = (i32)drawn + (feature->style == kByThreshold ? 0 : 1);
  }
  return scan;
}

RAMET_FUNCTION u32 threshold_choices(const FeatureTraits* feature) { return feature->bins - 1; }

RAMET_FUNCTION bool is_large_enough(const SplitRules* rules, Moments side) {
  return side.rows >= rules->min_rows && side.hessian >= rules->min_hessian;
}

RAMET_FUNCTION void try_split(const SplitRules* rules, const LeafSearch* leaf, SearchLists lists,
                              const FeatureTraits* feature, FeatureScan* scan, Sums left_sums,
                              u32 kind, u32 threshold) {
  const Moments left = moments_of(left_sums, leaf->unit);
  const Moments right = moments_of(subtract_sums(leaf->total, left_sums), leaf->unit);
  const double l1 = rules->lambda_l1;
  const double l2 = l2_for(rules, kind);
  if (falls_short(left, right, l1, l2, scan->bar)) return;
  if (!is_large_enough(rules, left) || !is_large_enough(rules, right)) return;

  SplitCandidate split = {0, 0, left_sums, (i32)feature->feature, (u16)kind, (u16)threshold};
  if (rules->adjusts_outputs == 0) {
    split.children_gain = best_gain(left, l1, l2) + best_gain(right, l1, l2);
  } else {
    const double left_output = child_output(rules, leaf, lists, split, false);
    const double right_output = child_output(rules, leaf, lists, split, true);
    if (feature->monotone > 0 ? left_output > right_output
                              : feature->monotone < 0 && left_output < right_output) {
      return;
    }
    split.children_gain = gain_at(left, l1, l2, left_output) + gain_at(right, l1, l2, right_output);
  }
  split.gain = split.children_gain - leaf->gain_floor;
  if (rules->weighs_features != 0 && leaf->forced_threshold == kNone) {
    if (!(split.gain > 0)) return;
    split.gain = split.gain * feature->gain_factor;
    if (leaf->costs != kNone)
      split.gain = split.gain - lists.numbers[leaf->costs + feature->feature];
    if (feature->monotone != 0) split.gain = split.gain * leaf->monotone_factor;
  }
  if (!(split.gain > 0) || !is_better(split, scan->best)) return;
  scan->best = split;
  scan->bar = larger(scan->bar, split.children_gain);
}

// Takes in bin `bin` of a feature that is not sorted by category. `below` is the sum of the bins
// before it, without the missing bin; the result is the same for the next bin.
RAMET_FUNCTION Sums scan_bin(const SplitRules* rules, const LeafSearch* leaf, SearchLists lists,
                             const FeatureTraits* feature, FeatureScan* scan, Sums missing,
                             Sums below, u32 bin, Sums sums) {
  const bool is_missing = (i32)bin == feature->missing_bin;
  const Sums through = is_missing ? below : add_sums(below, sums);
  // Beside an empty bin a threshold only repeats a split that is preferred to it.
  const bool tries_all = scan->only_threshold == kNone;
  const bool matters = sums.count > 0 && !is_missing;
  const bool cuts_before = tries_all ? matters : (i32)bin == scan->only_threshold + 1;
  const bool cuts_after = tries_all ? matters : (i32)bin == scan->only_threshold;
  if (feature->style != kByThreshold) {
    if (cuts_after && bin > 0)
      try_split(rules, leaf, lists, feature, scan, sums, kCategoryAlone, bin);
    return through;
  }
  if (cuts_before && bin > 0) {
    try_split(rules, leaf, lists, feature, scan, add_sums(below, missing), kMissingLeft, bin - 1);
  }
  if (cuts_after && missing.count > 0) {
    try_split(rules, leaf, lists, feature, scan, through, kMissingRight, bin);
  }
  return through;
}

// Sorted categories: those with enough rows are ordered by (key, bin), and a split lists the first
// few from either end. Bin 0 holds what is rare or missing, and always goes right.
RAMET_FUNCTION bool is_sortable(const SplitRules* rules, u32 bin, Sums sums) {
  return bin > 0 && sums.count > 0 && (double)sums.count >= rules->cat_smooth;
}

RAMET_FUNCTION u64 category_key(const SplitRules* rules, const LeafSearch* leaf, Sums sums) {
  const Moments moments = moments_of(sums, leaf->unit);
  return ordered_key(moments.gradient / (moments.hessian + rules->cat_smooth));
}

RAMET_FUNCTION u32 most_listed(const SplitRules* rules, u32 sortable) {
  return rules->most_listed < (sortable + 1) / 2 ? rules->most_listed : (sortable + 1) / 2;
}

typedef struct {
  Sums listed;
  i64 rows_at_last_try;
  u32 count;
} CategoryWalk;

// Lists one more category. Returns whether the list is now to be tried as a split.
RAMET_FUNCTION bool list_category(const SplitRules* rules, const LeafSearch* leaf,
                                  CategoryWalk* walk, Sums sums) {
  walk->listed = add_sums(walk->listed, sums);
  ++walk->count;
  if (!is_large_enough(rules, moments_of(walk->listed, leaf->unit)) ||
      leaf->total.count - walk->listed.count < rules->min_group_rows ||
      walk->listed.count - walk->rows_at_last_try < rules->min_group_rows) {
    return false;
  }
  walk->rows_at_last_try = walk->listed.count;
  return true;
}

RAMET_FUNCTION void walk_category(const SplitRules* rules, const LeafSearch* leaf,
                                  SearchLists lists, const FeatureTraits* feature,
                                  FeatureScan* scan, CategoryWalk* walk, u32 kind, Sums sums) {
  if (list_category(rules, leaf, walk, sums) &&
      (scan->only_threshold == kNone || scan->only_threshold == (i32)walk->count)) {
    try_split(rules, leaf, lists, feature, scan, walk->listed, kind, walk->count);
  }
}

RAMET_SHARED_END

#endif
