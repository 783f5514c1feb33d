#include "ocl/kernels/search_common.cl"

// A category's place in the order of one search. Ties between keys go by `tie`, which is unique.
typedef struct {
  u64 key;
  u32 tie;
  u32 bin;
} Place;

static inline bool comes_before(Place a, Place b) {
  return a.key < b.key || (a.key == b.key && a.tie < b.tie);
}

// A work-group walks one feature's categories from one end of their order, for one leaf.
//
// Only the first few are needed, so there is no full sort. In each pass every work-item finds the
// two first places among its own bins that are not yet taken. The first places that come before all
// second places are certain to be the next in order; there is at least one, and usually about
// twenty.
KERNEL scan_categories(SEARCH_PARAMETERS, __global u16* lists, u32 list_count, u32 list_size) {
  __local Place firsts[GROUP_SIZE];
  __local Place seconds[GROUP_SIZE];
  __local Place ordered[GROUP_SIZE];
  __local Sums ordered_sums[GROUP_SIZE];
  __local u32 sortable;
  __local u32 certain;
  const u32 item = get_local_id(0);
  const u32 job_index = get_group_id(0) / list_count;
  const u32 list = get_group_id(0) % list_count;
  const bool descends = list % 2 == 1;
  const SearchTask task = MAIL(const SearchTask, tasks_at)[job_index];
  const SearchJob job = task.job;
  const SearchLists extras = {MAIL(const u32, task.words_at), MAIL(const double, task.numbers_at)};
  const TreeFeatures tree = FEATURE_MAIL(TreeFeatures, trees_at)[job.leaf.tree];
  const SplitRules rules = *FEATURE_MAIL(SplitRules, tree.rules_at);
  const FeatureTraits feature = FEATURE_MAIL(FeatureTraits, tree.sorted_features_at)[list / 2];
  const Histogram histogram = histogram_in(pool, entries, job.slot);
  const bool is_wanted = sorts_categories(&job.leaf, &feature) &&
                         has_feature(extras, job.leaf.allowed, feature.feature);
  const u32 bins = is_wanted ? feature.bins : 0;

  Sums implied = job.leaf.total;
  if (is_wanted && feature.implied_bin != kNoBin) {
    for (u32 i = 0; i < stored_bins(&feature); ++i)
      implied = subtract_sums(implied, load_entry(histogram, entry_of(&feature, i)));
  }
  if (item == 0) sortable = certain = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  u32 mine = 0;
  for (u32 bin = item; bin < bins; bin += GROUP_SIZE) {
    if (is_sortable(&rules, bin, load_bin(histogram, &feature, implied, bin))) ++mine;
  }
  if (mine != 0) atomic_add(&sortable, mine);
  barrier(CLK_LOCAL_MEM_FENCE);

  const u32 most = most_listed(&rules, sortable);
  FeatureScan scan = start_scan(&rules, &job.leaf, &feature, no_split(), most);
  CategoryWalk walk = {no_sums(), 0, 0};
  const Place nowhere = {0xffffffffffffffffUL, 0xffffffffU, 0};
  Place last = {0, 0, 0};
  for (u32 taken = 0; taken < most;) {
    Place first = nowhere;
    Place second = nowhere;
    for (u32 bin = item; bin < bins; bin += GROUP_SIZE) {
      const Sums sums = load_bin(histogram, &feature, implied, bin);
      if (!is_sortable(&rules, bin, sums)) continue;
      const u64 key = category_key(&rules, &job.leaf, sums);
      const Place place = {descends ? ~key : key, descends ? 0x10000 - bin : bin, bin};
      if (!comes_before(last, place) || !comes_before(place, second)) continue;
      const bool leads = comes_before(place, first);
      second = leads ? first : place;
      first = leads ? place : first;
    }
    firsts[item] = first;
    seconds[item] = second;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (first.bin != 0) {
      u32 rank = 0;
      bool is_certain = true;
      for (u32 other = 0; other < min(bins, (u32)GROUP_SIZE); ++other) {
        rank += comes_before(firsts[other], first) ? 1 : 0;
        if (bins > GROUP_SIZE && comes_before(seconds[other], first)) is_certain = false;
      }
      if (is_certain) {
        ordered[rank] = first;
        ordered_sums[rank] = load_bin(histogram, &feature, implied, first.bin);
        atomic_inc(&certain);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const u32 count = min(certain, most) - taken;
    if (item < count) lists[(u64)get_group_id(0) * list_size + taken + item] = ordered[item].bin;
    if (item == 0) {
      for (u32 i = 0; i < count; ++i) {
        walk_category(&rules, &job.leaf, extras, &feature, &scan, &walk,
                      descends ? kHighestCategories : kLowestCategories, ordered_sums[i]);
      }
    }
    last = ordered[count - 1];
    taken += count;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (item == 0) {
    ((__global SplitCandidate*)(results + results_at))[(job_index + 1) * results_per_job -
                                                       list_count + list] = scan.best;
  }
}
