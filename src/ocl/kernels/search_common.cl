#include "ocl/kernels/common.cl"
#include "ocl/kernels/double_tasks.h"

#define SEARCH_PARAMETERS                                                               \
  __global const u8 *mail, u32 tasks_at, __global const u8 *feature_mail, u32 trees_at, \
      __global u8 *pool, u32 entries, __global u8 *results, u32 results_at, u32 results_per_job

#define FEATURE_MAIL(type, offset) ((__global const type*)(feature_mail + (offset)))

static inline u32 stored_bins(const FeatureTraits* feature) {
  return feature->bins - (feature->implied_bin == kNoBin ? 0 : 1);
}

static inline u32 entry_of(const FeatureTraits* feature, u32 stored) {
  return feature->first_entry + stored * feature->entry_stride;
}

static inline Sums load_bin(Histogram histogram, const FeatureTraits* feature, Sums implied,
                            u32 bin) {
  if ((i32)bin == feature->implied_bin) return implied;
  return load_entry(histogram, entry_of(feature, stored_index(feature->implied_bin, bin)));
}

LOCAL_FUNCTION u32 best_among(__local const SplitCandidate* candidates, u32 best, u32 step,
                              u32 end) {
  for (u32 i = best + step; i < end; i += step) {
    const bool may_win =
        candidates[i].feature != kNone && candidates[i].gain >= candidates[best].gain;
    if (may_win && is_better(candidates[i], candidates[best])) best = i;
  }
  return best;
}

// Leaves the best of all work-items' candidates in candidates[0], for work-item 0.
LOCAL_FUNCTION void reduce_candidates(__local SplitCandidate* candidates, SplitCandidate mine) {
  const u32 item = get_local_id(0);
  candidates[item] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < 16) candidates[item] = candidates[best_among(candidates, item, 16, GROUP_SIZE)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) candidates[0] = candidates[best_among(candidates, 0, 1, 16)];
}
