// The search for a leaf's best split, one histogram bin at a time. Callers own the loops over
// memory. Candidates have one total order, so a search may be cut into pieces in any way.
#ifndef RAMET_MATH_SPLIT_SCAN_H
#define RAMET_MATH_SPLIT_SCAN_H

#include "math/bin_access.h"
#include "math/random.h"
#include "math/split_gain.h"

RAMET_SHARED_BEGIN

enum { kNone = -1 };

enum { kByThreshold, kOneCategory, kSortedCategories };

// A feature, and where a histogram holds it: stored bin i is entry first_entry + i * entry_stride.
typedef struct {
  Real gain_factor;
  u32 feature;
  u32 first_entry;
  u32 entry_stride;
  u32 bins;
  i32 implied_bin;
  i32 missing_bin;
  u32 style;
  i32 monotone;
} FeatureTraits;

RAMET_FUNCTION u32 stored_bins(const FeatureTraits* feature) {
  return feature->bins - (feature->implied_bin == kNoBin ? 0 : 1);
}

// A leaf to be split. The last fields are places in SearchLists, or kNone.
typedef struct {
  Sums total;
  FixedUnit unit;
  i64 least_hessian;  // of a child, in fixed point
  Real output;
  Real gain_floor;  // what its children together must beat
  OutputBounds bounds;
  Real monotone_factor;  // on the gain of monotone features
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
  RAMET_GLOBAL const Real* numbers;
} SearchLists;

// In order of preference among equal gains.
enum { kMissingLeft, kMissingRight, kCategoryAlone, kLowestCategories, kHighestCategories };

typedef struct {
  Real gain;
  Real children_gain;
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
  if (!is_equal(a.gain, b.gain)) return is_less(b.gain, a.gain);
  if (a.feature != b.feature) return a.feature < b.feature;
  if (!is_equal(a.children_gain, b.children_gain)) return is_less(b.children_gain, a.children_gain);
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

RAMET_FUNCTION Real l2_for(const SplitRules* rules, u32 kind) {
  return kind >= kLowestCategories ? plus(rules->lambda_l2, rules->cat_l2) : rules->lambda_l2;
}

// Bounds by threshold are four numbers each: the left child's two, then the right child's.
RAMET_FUNCTION OutputBounds child_bounds(const LeafSearch* leaf, SearchLists lists, u32 feature,
                                         u32 threshold, bool right) {
  const i32 steps =
      leaf->step_bounds == kNone ? kNone : (i32)lists.words[leaf->step_bounds + feature];
  if (steps == kNone) return leaf->bounds;
  RAMET_GLOBAL const Real* at = lists.numbers + steps + (4 * threshold + (right ? 2 : 0));
  const OutputBounds bounds = {at[0], at[1]};
  return bounds;
}

RAMET_FUNCTION Real child_output(const SplitRules* rules, const LeafSearch* leaf, SearchLists lists,
                                 SplitCandidate split, bool right) {
  const Sums sums = right ? subtract_sums(leaf->total, split.left) : split.left;
  return leaf_output(moments_of(sums, leaf->unit), rules, l2_for(rules, split.kind), leaf->output,
                     child_bounds(leaf, lists, (u32)split.feature, split.threshold, right));
}

// A search through one feature of one leaf.
typedef struct {
  SplitCandidate best;
  Real bar;            // a children's gain that is known to be needed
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

// A way to split a feature's bins in two.
typedef struct {
  Sums left;
  u32 kind;
  i32 threshold;  // kNone if there is nothing to try
} Cut;

RAMET_FUNCTION bool is_large_enough(const SplitRules* rules, const LeafSearch* leaf, Sums side) {
  return side.count >= rules->min_rows && side.hessian >= leaf->least_hessian;
}

RAMET_FUNCTION bool is_feasible(const SplitRules* rules, const LeafSearch* leaf, Cut cut) {
  return cut.threshold != kNone && is_large_enough(rules, leaf, cut.left) &&
         is_large_enough(rules, leaf, subtract_sums(leaf->total, cut.left));
}

// Makes a feasible cut the scan's best, if it is better. This is the costly step, so callers first
// rule out the cuts that cannot reach the scan's bar.
RAMET_FUNCTION void try_cut(const SplitRules* rules, const LeafSearch* leaf, SearchLists lists,
                            const FeatureTraits* feature, FeatureScan* scan, Cut cut) {
  const Moments left = moments_of(cut.left, leaf->unit);
  const Moments right = moments_of(subtract_sums(leaf->total, cut.left), leaf->unit);
  const Real l1 = rules->lambda_l1;
  const Real l2 = l2_for(rules, cut.kind);
  SplitCandidate split = {0, 0, cut.left, (i32)feature->feature, (u16)cut.kind, (u16)cut.threshold};
  if (rules->adjusts_outputs == 0) {
    split.children_gain = plus(best_gain(left, l1, l2), best_gain(right, l1, l2));
  } else {
    const Real left_output = child_output(rules, leaf, lists, split, false);
    const Real right_output = child_output(rules, leaf, lists, split, true);
    if (feature->monotone > 0 ? is_less(right_output, left_output)
                              : feature->monotone < 0 && is_less(left_output, right_output)) {
      return;
    }
    split.children_gain =
        plus(gain_at(left, l1, l2, left_output), gain_at(right, l1, l2, right_output));
  }
  split.gain = minus(split.children_gain, leaf->gain_floor);
  if (rules->weighs_features != 0 && leaf->forced_threshold == kNone) {
    if (!is_positive(split.gain)) return;
    split.gain = times(split.gain, feature->gain_factor);
    if (leaf->costs != kNone)
      split.gain = minus(split.gain, lists.numbers[leaf->costs + feature->feature]);
    if (feature->monotone != 0) split.gain = times(split.gain, leaf->monotone_factor);
  }
  if (!is_positive(split.gain) || !is_better(split, scan->best)) return;
  scan->best = split;
  scan->bar = larger(scan->bar, split.children_gain);
}

// A bin of a feature that is not sorted by category.
typedef struct {
  u32 bin;
  Sums sums;
  Sums below;    // the bins before it, without the missing bin
  Sums missing;  // the missing bin
} BinInScan;

// `below` for the next bin.
RAMET_FUNCTION Sums sums_through(const FeatureTraits* feature, BinInScan at) {
  return (i32)at.bin == feature->missing_bin ? at.below : add_sums(at.below, at.sums);
}

// Each bin has two cuts: one before it that sends missing values left, and one after it that sends
// them right. A category has only the second, which sets it apart from all others.
RAMET_FUNCTION Cut cut_at(const FeatureTraits* feature, i32 only_threshold, BinInScan at,
                          bool is_after) {
  Cut cut = {add_sums(at.below, at.missing), kMissingLeft, (i32)at.bin - 1};
  bool exists = feature->style == kByThreshold && at.bin > 0;
  if (is_after) {
    const bool is_category = feature->style != kByThreshold;
    cut.left = is_category ? at.sums : sums_through(feature, at);
    cut.kind = is_category ? kCategoryAlone : kMissingRight;
    cut.threshold = (i32)at.bin;
    exists = is_category ? at.bin > 0 : at.missing.count > 0;
  }
  // Beside an empty bin a threshold only repeats a split that is preferred to it.
  const bool matters = at.sums.count > 0 && (i32)at.bin != feature->missing_bin;
  const bool is_wanted = only_threshold == kNone ? matters : cut.threshold == only_threshold;
  if (!exists || !is_wanted) cut.threshold = kNone;
  return cut;
}

// Sorted categories: those with enough rows are ordered by (key, bin), and a split lists the first
// few from either end. Bin 0 holds what is rare or missing, and always goes right.
RAMET_FUNCTION bool is_sortable(const SplitRules* rules, u32 bin, Sums sums) {
  return bin > 0 && sums.count >= rules->min_sorted_rows;
}

// What a category's hessian is smoothed with, in fixed point.
RAMET_FUNCTION float category_smoothing(const SplitRules* rules, const LeafSearch* leaf) {
  return clamped_float(storable(over(rules->cat_smooth, leaf->unit.hessian)), 0x1p-20F, 0x1p90F);
}

// In the order of gradient over smoothed hessian, and then of the bin, which is its low half.
RAMET_FUNCTION u64 category_key(float smoothing, u32 bin, Sums sums) {
  const float size = float_of_size(sums.gradient) *
                     reciprocal(float_of_size(sums.hessian > 0 ? sums.hessian : 0) + smoothing);
  return (u64)float_key(sums.gradient < 0 ? -size : size) << 32 | bin;
}

RAMET_FUNCTION u32 most_listed(const SplitRules* rules, u32 sortable) {
  return rules->most_listed < (sortable + 1) / 2 ? rules->most_listed : (sortable + 1) / 2;
}

typedef struct {
  Sums listed;
  i64 rows_at_last_try;
  u32 count;
} CategoryWalk;

// Lists one more category. Returns the cut after it.
RAMET_FUNCTION Cut list_category(const SplitRules* rules, const LeafSearch* leaf,
                                 i32 only_threshold, CategoryWalk* walk, u32 kind, Sums sums) {
  walk->listed = add_sums(walk->listed, sums);
  ++walk->count;
  Cut cut = {walk->listed, kind, kNone};
  if (!is_large_enough(rules, leaf, walk->listed) ||
      leaf->total.count - walk->listed.count < rules->min_group_rows ||
      walk->listed.count - walk->rows_at_last_try < rules->min_group_rows) {
    return cut;
  }
  walk->rows_at_last_try = walk->listed.count;
  if (only_threshold == kNone || only_threshold == (i32)walk->count)
    cut.threshold = (i32)walk->count;
  return cut;
}

RAMET_SHARED_END

#endif
