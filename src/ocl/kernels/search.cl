#include "ocl/kernels/search_common.cl"

// Bins loaded before the first is used, to keep several loads in flight.
#define AHEAD 4

// Sums a feature's stored bins from `begin` to `end`, and first takes the sibling's from them.
static inline Sums subtract_and_sum(Histogram histogram, bool has_sibling, Histogram sibling,
                                    const FeatureTraits* feature, u32 begin, u32 end) {
  Sums sum = no_sums();
  for (u32 first = begin; first < end; first += AHEAD) {
    Sums loaded[AHEAD];
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i)
      loaded[i] = load_entry(histogram, entry_of(feature, min(first + i, end - 1)));
    if (has_sibling) {
#pragma unroll
      for (u32 i = 0; i < AHEAD; ++i) {
        loaded[i] = subtract_sums(loaded[i],
                                  load_entry(sibling, entry_of(feature, min(first + i, end - 1))));
      }
    }
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i) {
      if (first + i >= end) continue;
      if (has_sibling) store_entry(histogram, entry_of(feature, first + i), loaded[i]);
      sum = add_sums(sum, loaded[i]);
    }
  }
  return sum;
}

// Turns the work-items' sums into running sums over the segments of each lane. `running` has all
// gradients, then all hessians, then all counts.
LOCAL_FUNCTION void accumulate_segments(__local i64* running, Sums own, u32 lanes) {
  const u32 item = get_local_id(0);
  running[item] = own.gradient;
  running[GROUP_SIZE + item] = own.hessian;
  running[2 * GROUP_SIZE + item] = own.count;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (item < 3 * lanes && lanes <= GROUP_SIZE / 2) {
    for (u32 chain = item; chain < 3 * lanes; chain += GROUP_SIZE) {
      __local i64* field = running + chain / lanes * GROUP_SIZE;
      i64 sum = 0;
      for (u32 at = chain % lanes; at < GROUP_SIZE; at += lanes) field[at] = sum += field[at];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

LOCAL_FUNCTION Sums running_sums_at(__local const i64* running, u32 item) {
  return (Sums){running[item], running[GROUP_SIZE + item], running[2 * GROUP_SIZE + item]};
}

// Where a work-item's scan starts.
typedef struct {
  BinInScan first;
  Sums implied;  // of the bin that the histogram leaves out, if there is one
} SegmentStart;

LOCAL_FUNCTION SegmentStart start_of_segment(__local const i64* running, u32 lanes,
                                             Histogram histogram, const FeatureTraits* feature,
                                             Sums total, u32 begin) {
  const u32 item = get_local_id(0);
  SegmentStart start = {{begin, no_sums(), no_sums(), no_sums()}, no_sums()};
  if (item >= lanes) start.first.below = running_sums_at(running, item - lanes);
  if (feature->implied_bin != kNoBin) {
    start.implied =
        subtract_sums(total, running_sums_at(running, GROUP_SIZE - lanes + item % lanes));
    if ((u32)feature->implied_bin < begin)
      start.first.below = add_sums(start.first.below, start.implied);
  }
  if (feature->missing_bin != kNoBin) {
    start.first.missing = load_bin(histogram, feature, start.implied, feature->missing_bin);
    if ((u32)feature->missing_bin < begin)
      start.first.below = subtract_sums(start.first.below, start.first.missing);
  }
  return start;
}

// The bins of one feature that a work-item scans.
typedef struct {
  FeatureTraits feature;
  u32 lanes;  // work-items that far apart have neighbouring segments
  u32 begin;
  u32 end;
} Segment;

static inline Segment own_segment(__global const u8* feature_mail, TreeFeatures tree,
                                  u32 group_index) {
  const u32 item = get_local_id(0);
  const ScanGroup group =
      FEATURE_MAIL(ScanGroup, tree.groups_at)[min(group_index, tree.group_count - 1)];
  const u32 lanes = GROUP_SIZE / group.segments;
  const u32 lane = item % lanes;
  const FeatureTraits feature = FEATURE_MAIL(
      FeatureTraits, tree.features_at)[group.first_feature + min(lane, group.features - 1)];
  const bool is_busy = lane < group.features && group_index < tree.group_count;
  const u32 length = (feature.bins + group.segments - 1) / group.segments;
  const u32 begin = min(feature.bins, item / lanes * length);
  return (Segment){feature, lanes, begin, is_busy ? min(feature.bins, begin + length) : begin};
}

static inline Sums sum_segment(__global u8* pool, u32 entries, u32 slot, i32 sibling_slot,
                               const Segment* segment) {
  const i32 implied_bin = segment->feature.implied_bin;
  return subtract_and_sum(histogram_in(pool, entries, slot), sibling_slot != kNone,
                          histogram_in(pool, entries, max(sibling_slot, 0)), &segment->feature,
                          stored_index(implied_bin, segment->begin),
                          stored_index(implied_bin, segment->end));
}

// The cut with the highest bound among a work-item's, and the next highest bound.
typedef struct {
  Cut cut;
  float bound;
  float next_bound;
} Favourite;

static inline void weigh_cut(Favourite* favourite, Cut cut, float bound) {
  favourite->next_bound = max(favourite->next_bound, min(favourite->bound, bound));
  if (bound <= favourite->bound) return;
  favourite->cut = cut;
  favourite->bound = bound;
}

// A work-group searches some features of one leaf, and a work-item one segment of one feature's
// bins. Neighbouring work-items take neighbouring features, whose entries lie side by side.
//
// 1. Each work-item sums its segment, subtracting the sibling on the way if there is one. Sorted
//    categories are only subtracted here.
// 2. From the sums of the segments before it, it bounds the gain of each of its cuts in floats.
// 3. The favourite cuts get their exact gains, which set the bar.
// 4. A work-item that has another cut with a bound above the bar scans again. That is rare.
//
// With PLAIN, no option adjusts outputs or gains, or picks thresholds. Bounds are then tight, and
// step 3 needs only the work-group's one favourite.
KERNEL scan_features(SEARCH_PARAMETERS, u32 job_count) {
  __local i64 running[3 * GROUP_SIZE];
  __local Finalists finalists;
  // These are the bits of floats that are not negative, and so in the same order.
  __local u32 highest_bound;
  __local u32 shared_bar;
  const u32 item = get_local_id(0);
  // Siblings are neighbours in the batch, so the smaller one's entries are still cached for the
  // other.
  const u32 job_index = get_group_id(0) % job_count;
  const u32 group_index = get_group_id(0) / job_count;
  __global SearchTask* task = MAIL(SearchTask, tasks_at) + job_index;
  const u32 job_bar = item == 0 ? atomic_max(&task->bar, 0U) : 0;
  LeafSearch leaf = task->job.leaf;
  const TreeFeatures tree = task->features;
  const SplitFilter filter = task->filter;
  SplitRules rules = *FEATURE_MAIL(SplitRules, tree.rules_at);
  if (PLAIN) {
    // As constants, so that the code for the options compiles away.
    rules.adjusts_outputs = rules.draws_thresholds = rules.weighs_features = 0;
    leaf.forced_threshold = kNone;
  }
  const SearchLists lists = lists_of(mail, task);
  const Segment segment = own_segment(feature_mail, tree, group_index);
  const FeatureTraits feature = segment.feature;
  const u32 lanes = segment.lanes;
  const u32 begin = segment.begin;
  const u32 end = segment.end;
  const Histogram histogram = histogram_in(pool, entries, task->job.slot);

  const Sums own = sum_segment(pool, entries, task->job.slot, task->job.sibling_slot, &segment);
  clear_finalists(&finalists);
  if (item == 0) {
    highest_bound = 0;
    shared_bar = job_bar;
  }
  accumulate_segments(running, own, lanes);

  FeatureScan scan = start_scan(&rules, &leaf, &feature, no_split(), threshold_choices(&feature));
  float bar = as_float(shared_bar);
  Favourite favourite = {{no_sums(), 0, kNone}, -1, -1};
  if (begin < end && !sorts_categories(&leaf, &feature) &&
      has_feature(lists, leaf.allowed, feature.feature)) {
    const SegmentStart start =
        start_of_segment(running, lanes, histogram, &feature, leaf.total, begin);
    const bool has_cuts_after = start.first.missing.count > 0 || feature.style != kByThreshold;
    Sums next = load_bin(histogram, &feature, start.implied, begin);
    for (BinInScan at = start.first; at.bin < end;
         at.below = sums_through(&feature, at), ++at.bin) {
      at.sums = next;
      next = load_bin(histogram, &feature, start.implied, min(at.bin + 1, end - 1));
      const Cut before = cut_at(&feature, scan.only_threshold, at, false);
      weigh_cut(&favourite, before, cut_bound(&rules, &leaf, filter, before));
      if (!has_cuts_after) continue;
      const Cut after = cut_at(&feature, scan.only_threshold, at, true);
      weigh_cut(&favourite, after, cut_bound(&rules, &leaf, filter, after));
    }
  }
  if (PLAIN && favourite.bound >= bar) atomic_max(&highest_bound, as_uint(favourite.bound));
  barrier(CLK_LOCAL_MEM_FENCE);

  if (favourite.bound >= bar && (!PLAIN || as_uint(favourite.bound) == highest_bound)) {
    try_cut(&rules, &leaf, lists, &feature, &scan, favourite.cut);
    favourite.bound = favourite.next_bound;
    bar = max(bar, filter_bar(filter, scan.bar));
    if (rules.weighs_features == 0) atomic_max(&shared_bar, as_uint(bar));
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  bar = max(bar, as_float(shared_bar));
  if (item == 0 && shared_bar > job_bar) atomic_max(&task->bar, shared_bar);
  if (favourite.bound >= bar) {
    // The best so far waits in local memory, or Intel's GPUs would run out of registers.
    __local SplitCandidate* own_best = &finalists.splits[item];
    *own_best = scan.best;
    const SegmentStart start =
        start_of_segment(running, lanes, histogram, &feature, leaf.total, begin);
    for (BinInScan at = start.first; at.bin < end;
         at.below = sums_through(&feature, at), ++at.bin) {
      at.sums = load_bin(histogram, &feature, start.implied, at.bin);
#pragma unroll 1
      for (u32 side = 0; side < 2; ++side) {
        const Cut cut = cut_at(&feature, scan.only_threshold, at, side == 1);
        if (cut_bound(&rules, &leaf, filter, cut) < bar) continue;
        scan.best = no_split();
        try_cut(&rules, &leaf, lists, &feature, &scan, cut);
        if (is_better(scan.best, *own_best)) *own_best = scan.best;
      }
    }
    scan.best = *own_best;
  }
  const SplitCandidate best = best_in_group(&finalists, scan.best, item == 0);
  if (item == 0)
    ((__global SplitCandidate*)(results + results_at))[job_index * results_per_job + group_index] =
        best;
}

// In the place of scan_features under FeatureScreening. A task has this rank's total, and
// `results_per_job` is the number of all features.
KERNEL bound_features(SEARCH_PARAMETERS, u32 job_count) {
  __local i64 running[3 * GROUP_SIZE];
  __local u32 highest[GROUP_SIZE];  // for each lane, the bits of a float that is not negative
  const u32 item = get_local_id(0);
  const u32 job_index = get_group_id(0) % job_count;
  __global const SearchTask* task = MAIL(const SearchTask, tasks_at) + job_index;
  const Sums total = task->job.leaf.total;
  const SplitFilter filter = task->filter;
  const Segment segment = own_segment(feature_mail, task->features, get_group_id(0) / job_count);
  const FeatureTraits* feature = &segment.feature;
  const Histogram histogram = histogram_in(pool, entries, task->job.slot);
  highest[item] = 0;
  accumulate_segments(running,
                      sum_segment(pool, entries, task->job.slot, task->job.sibling_slot, &segment),
                      segment.lanes);
  if (segment.begin < segment.end) {
    const SegmentStart start =
        start_of_segment(running, segment.lanes, histogram, feature, total, segment.begin);
    float bound = 0;
    for (BinInScan at = start.first; at.bin < segment.end;
         at.below = sums_through(feature, at), ++at.bin) {
      at.sums = load_bin(histogram, feature, start.implied, at.bin);
      bound = max(bound, bin_bound(filter, total, feature, at));
    }
    atomic_max(highest + item % segment.lanes, as_uint(bound));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < segment.lanes && segment.begin < segment.end)
    ((__global u32*)(results + results_at))[job_index * results_per_job + feature->feature] =
        highest[item];
}

// A work-group finds the best of one leaf's results. The last `list_count` of them have lists of
// sorted categories, each `list_size` long.
KERNEL pick_best(__global u8* mail, u32 best_at, u32 best_lists_at,
                 __global const SplitCandidate* results, u32 results_per_job,
                 __global const u16* lists, u32 list_count, u32 list_size) {
  __local Finalists finalists;
  const u32 item = get_local_id(0);
  const u32 job = get_group_id(0);
  clear_finalists(&finalists);
  results += (u64)job * results_per_job;
  SplitCandidate best = no_split();
  for (u32 i = item; i < results_per_job; i += GROUP_SIZE) {
    if (is_better(results[i], best)) best = results[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  best = best_in_group(&finalists, best, true);
  if (item == 0) MAIL(SplitCandidate, best_at)[job] = best;
  if (best.kind < kLowestCategories) return;
  __global const SplitCandidate* listed = results + results_per_job - list_count;
  u32 list = best.kind - kLowestCategories;
  while (listed[list].feature != best.feature) list += 2;
  __global const u16* bins = lists + ((u64)job * list_count + list) * list_size;
  __global u16* best_bins = MAIL(u16, best_lists_at) + job * list_size;
  for (u32 i = item; i < best.threshold; i += GROUP_SIZE) best_bins[i] = bins[i];
}
