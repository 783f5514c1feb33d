#include "ocl/kernels/search_common.cl"

// Bins loaded before the first is used, to keep several loads in flight.
#define AHEAD 4

// A work-group searches some features of one leaf, and a work-item one segment of one feature's
// bins. Neighbouring work-items take neighbouring features, whose entries lie side by side.
//
// First each work-item sums its segment, subtracting the sibling on the way if there is one. From
// the sums of the segments before it, it then scans its own. Sorted categories are only subtracted
// here.
//
// With PLAIN, no option adjusts outputs or gains, or picks thresholds. Each work-item then first
// tries the threshold at the start of its segment. The best of those is a bar that few other bins
// pass, so few need a division.
KERNEL scan_features(SEARCH_PARAMETERS, u32 job_count) {
  __local Sums segment_sums[GROUP_SIZE];
  __local SplitCandidate candidates[GROUP_SIZE];
  __local u32 shared_bar;  // the high word of a positive double
  const u32 item = get_local_id(0);
  if (item == 0) shared_bar = 0;
  // Siblings are neighbours in the batch, so the smaller one's entries are still cached for the
  // other.
  const u32 job_index = get_group_id(0) % job_count;
  const u32 group_index = get_group_id(0) / job_count;
  const SearchTask task = MAIL(const SearchTask, tasks_at)[job_index];
  SearchJob job = task.job;
  const TreeFeatures tree = FEATURE_MAIL(TreeFeatures, trees_at)[job.leaf.tree];
  SplitRules rules = *FEATURE_MAIL(SplitRules, tree.rules_at);
  if (PLAIN) {
    // As constants, so that the code for the options compiles away.
    rules.adjusts_outputs = rules.draws_thresholds = rules.weighs_features = 0;
    job.leaf.forced_threshold = kNone;
  }
  const SearchLists lists = {MAIL(const u32, task.words_at), MAIL(const double, task.numbers_at)};
  const ScanGroup group =
      FEATURE_MAIL(ScanGroup, tree.groups_at)[min(group_index, tree.group_count - 1)];
  const u32 lanes = GROUP_SIZE / group.segments;
  const u32 lane = item % lanes;
  const u32 segment = item / lanes;
  const FeatureTraits feature = FEATURE_MAIL(
      FeatureTraits, tree.features_at)[group.first_feature + min(lane, group.features - 1)];
  const bool is_busy = lane < group.features && group_index < tree.group_count;
  const Histogram histogram = histogram_in(pool, entries, job.slot);

  const u32 length = (feature.bins + group.segments - 1) / group.segments;
  const u32 begin = min(feature.bins, segment * length);
  const u32 end = is_busy ? min(feature.bins, begin + length) : begin;
  const u32 stored_end = stored_index(feature.implied_bin, end);
  Sums sum = no_sums();
  for (u32 first = stored_index(feature.implied_bin, begin); first < stored_end; first += AHEAD) {
    Sums loaded[AHEAD];
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i)
      loaded[i] = load_entry(histogram, entry_of(&feature, min(first + i, stored_end - 1)));
    if (job.sibling_slot != kNone) {
      const Histogram sibling = histogram_in(pool, entries, job.sibling_slot);
#pragma unroll
      for (u32 i = 0; i < AHEAD; ++i) {
        loaded[i] = subtract_sums(
            loaded[i], load_entry(sibling, entry_of(&feature, min(first + i, stored_end - 1))));
      }
    }
#pragma unroll
    for (u32 i = 0; i < AHEAD; ++i) {
      if (first + i >= stored_end) continue;
      if (job.sibling_slot != kNone)
        store_entry(histogram, entry_of(&feature, first + i), loaded[i]);
      sum = add_sums(sum, loaded[i]);
    }
  }
  segment_sums[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  FeatureScan scan =
      start_scan(&rules, &job.leaf, &feature, no_split(), threshold_choices(&feature));
  const bool scans = begin < end && !sorts_categories(&job.leaf, &feature) &&
                     has_feature(lists, job.leaf.allowed, feature.feature);
  Sums below = no_sums();
  Sums implied = no_sums();
  Sums missing = no_sums();
  if (scans) {
    for (u32 i = 0; i < segment; ++i) below = add_sums(below, segment_sums[i * lanes + lane]);
    if (feature.implied_bin != kNoBin) {
      implied = subtract_sums(job.leaf.total, below);
      for (u32 i = segment; i < group.segments; ++i)
        implied = subtract_sums(implied, segment_sums[i * lanes + lane]);
      if ((u32)feature.implied_bin < begin) below = add_sums(below, implied);
    }
    if (feature.missing_bin != kNoBin) {
      missing = load_bin(histogram, &feature, implied, feature.missing_bin);
      if ((u32)feature.missing_bin < begin) below = subtract_sums(below, missing);
    }
    if (PLAIN && segment > 0 && feature.style == kByThreshold) {
      FeatureScan trial = scan;
      try_split(&rules, &job.leaf, lists, &feature, &trial, add_sums(below, missing), kMissingLeft,
                begin - 1);
      if (trial.best.feature != kNone) atomic_max(&shared_bar, (u32)(double_bits(trial.bar) >> 32));
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  if (scans) {
    if (PLAIN) scan.bar = larger(scan.bar, double_from_bits((u64)shared_bar << 32));
    Sums next = load_bin(histogram, &feature, implied, begin);
    for (u32 bin = begin; bin < end; ++bin) {
      const Sums sums = next;
      next = load_bin(histogram, &feature, implied, min(bin + 1, end - 1));
      below = scan_bin(&rules, &job.leaf, lists, &feature, &scan, missing, below, bin, sums);
    }
  }
  reduce_candidates(candidates, scan.best);
  if (item == 0)
    ((__global SplitCandidate*)(results + results_at))[job_index * results_per_job + group_index] =
        candidates[0];
}

// A work-group finds the best of one leaf's results. The last `list_count` of them have lists of
// sorted categories, each `list_size` long.
KERNEL pick_best(__global u8* mail, u32 best_at, u32 best_lists_at,
                 __global const SplitCandidate* results, u32 results_per_job,
                 __global const u16* lists, u32 list_count, u32 list_size) {
  __local SplitCandidate candidates[GROUP_SIZE];
  const u32 item = get_local_id(0);
  const u32 job = get_group_id(0);
  results += (u64)job * results_per_job;
  SplitCandidate best = no_split();
  for (u32 i = item; i < results_per_job; i += GROUP_SIZE) {
    if (is_better(results[i], best)) best = results[i];
  }
  reduce_candidates(candidates, best);
  barrier(CLK_LOCAL_MEM_FENCE);
  best = candidates[0];
  if (item == 0) MAIL(SplitCandidate, best_at)[job] = best;
  for (u32 list = item; list < list_count; list += GROUP_SIZE) {
    const SplitCandidate listed = results[results_per_job - list_count + list];
    if (listed.feature == kNone || listed.feature != best.feature || listed.kind != best.kind)
      continue;
    for (u32 i = 0; i < best.threshold; ++i) {
      MAIL(u16, best_lists_at)
      [job * list_size + i] = lists[((u64)job * list_count + list) * list_size + i];
    }
  }
}
