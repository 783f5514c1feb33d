#include "ocl/kernels/search_common.cl"

#define NO_KEY 0xffffffffffffffffUL

// A work-group walks one feature's categories from one end of their order, for one leaf.
//
// Only the first few are needed, so there is no full sort. In each pass every work-item finds the
// two lowest keys among its own bins that are not yet taken. The first keys that come before all
// second keys are certain to be the next in order; there is at least one, and usually about twenty.
KERNEL scan_categories(SEARCH_PARAMETERS, __global u16* lists, u32 list_count, u32 list_size) {
  __local u64 firsts[GROUP_SIZE];
  __local Cut cuts[GROUP_SIZE];  // at first with each category's own sums
  __local Finalists finalists;
  __local u64 last_taken;
  __local u32 lowest_second;  // its high half
  __local u32 sortable;
  __local u32 certain;
  __local u32 job_bar;
  const u32 item = get_local_id(0);
  const u32 job_index = get_group_id(0) / list_count;
  const u32 list = get_group_id(0) % list_count;
  const u32 kind = kLowestCategories + list % 2;
  const u64 flip = kind == kHighestCategories ? NO_KEY : 0;
  __global SearchTask* task = MAIL(SearchTask, tasks_at) + job_index;
  const LeafSearch leaf = task->job.leaf;
  const SearchLists extras = lists_of(mail, task);
  const SplitRules rules = *FEATURE_MAIL(SplitRules, task->features.rules_at);
  const FeatureTraits feature =
      FEATURE_MAIL(FeatureTraits, task->features.sorted_features_at)[list / 2];
  const Histogram histogram = histogram_in(pool, entries, task->job.slot);
  const bool is_wanted =
      sorts_categories(&leaf, &feature) && has_feature(extras, leaf.allowed, feature.feature);
  const u32 bins = is_wanted ? feature.bins : 0;
  const float smoothing = category_smoothing(&rules, &leaf);

  Sums implied = leaf.total;
  if (is_wanted && feature.implied_bin != kNoBin) {
    for (u32 i = 0; i < stored_bins(&feature); ++i)
      implied = subtract_sums(implied, load_entry(histogram, entry_of(&feature, i)));
  }
  clear_finalists(&finalists);
  if (item == 0) {
    sortable = certain = 0;
    last_taken = 0;
    lowest_second = 0xffffffffU;
    job_bar = atomic_max(&task->bar, 0U);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  u32 mine = 0;
  for (u32 bin = item; bin < bins; bin += GROUP_SIZE) {
    if (is_sortable(&rules, bin, load_bin(histogram, &feature, implied, bin))) ++mine;
  }
  if (mine != 0) atomic_add(&sortable, mine);
  barrier(CLK_LOCAL_MEM_FENCE);

  const u32 most = most_listed(&rules, sortable);
  FeatureScan scan = start_scan(&rules, &leaf, &feature, no_split(), most);
  CategoryWalk walk = {no_sums(), 0, 0};
  for (u32 taken = 0; taken < most;) {
    u64 first = NO_KEY;
    u64 second = NO_KEY;
    for (u32 bin = item; bin < bins; bin += GROUP_SIZE) {
      const Sums sums = load_bin(histogram, &feature, implied, bin);
      const u64 key = category_key(smoothing, bin, sums) ^ flip;
      if (!is_sortable(&rules, bin, sums) || key <= last_taken) continue;
      second = min(second, max(first, key));
      first = min(first, key);
    }
    firsts[item] = first;
    if (second != NO_KEY) atomic_min(&lowest_second, (u32)(second >> 32));
    barrier(CLK_LOCAL_MEM_FENCE);

    u32 rank = GROUP_SIZE;
    if (first != NO_KEY && first >> 32 <= lowest_second) {
      rank = 0;
      for (u32 other = 0; other < min(bins, (u32)GROUP_SIZE); ++other)
        rank += firsts[other] < first ? 1 : 0;
      // A tie in the high half leaves the order open, for all but the very first.
      if (rank > 0 && first >> 32 == lowest_second) rank = GROUP_SIZE;
    }
    const bool is_taken = rank < min(most - taken, (u32)GROUP_SIZE);
    if (is_taken) {
      const u32 bin = (u32)(first ^ flip);
      cuts[rank].left = load_bin(histogram, &feature, implied, bin);
      lists[(u64)get_group_id(0) * list_size + taken + rank] = bin;
      atomic_inc(&certain);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const u32 count = certain - taken;
    if (is_taken && rank == count - 1) last_taken = first;
    if (item == 0) {
      lowest_second = 0xffffffffU;
      for (u32 i = 0; i < count; ++i)
        cuts[i] = list_category(&rules, &leaf, scan.only_threshold, &walk, kind, cuts[i].left);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < count && cut_bound(&rules, &leaf, task->filter, cuts[item]) >= as_float(job_bar))
      try_cut(&rules, &leaf, extras, &feature, &scan, cuts[item]);
    taken += count;
  }
  const SplitCandidate best = best_in_group(&finalists, scan.best, item == 0);
  if (item == 0) {
    ((__global SplitCandidate*)(results + results_at))[(job_index + 1) * results_per_job -
                                                       list_count + list] = best;
  }
}
