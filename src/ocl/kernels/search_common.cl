#include "ocl/kernels/common.cl"
#include "ocl/kernels/rule_tasks.h"

#define SEARCH_PARAMETERS                                                              \
  __global u8 *mail, u32 tasks_at, __global const u8 *feature_mail, __global u8 *pool, \
      u32 entries, __global u8 *results, u32 results_at, u32 results_per_job
// In words, since Mesa 22's compiler crashes on copying a struct from an offset in bytes.
#define FEATURE_MAIL(type, offset) \
  ((__global const type*)((__global const u64*)feature_mail + (offset) / 8))

static inline SearchLists lists_of(__global u8* mail, __global const SearchTask* task) {
  return (SearchLists){MAIL(const u32, task->words_at), MAIL(const Real, task->numbers_at)};
}

static inline u32 entry_of(const FeatureTraits* feature, u32 stored) {
  return feature->first_entry + stored * feature->entry_stride;
}

static inline Sums load_bin(Histogram histogram, const FeatureTraits* feature, Sums implied,
                            u32 bin) {
  if ((i32)bin == feature->implied_bin) return implied;
  return load_entry(histogram, entry_of(feature, stored_index(feature->implied_bin, bin)));
}

// Where a work-group picks the best of its work-items' splits. Only those that share the leading
// bits of the highest gain are compared in full, and that is nearly always one.
typedef struct {
  SplitCandidate splits[GROUP_SIZE];
  u32 count;
  u32 leading_bits;
} Finalists;

// A barrier must follow.
LOCAL_FUNCTION void clear_finalists(__local Finalists* finalists) {
  if (get_local_id(0) == 0) finalists->count = finalists->leading_bits = 0;
}

// The answer is for the work-items that say that they want it.
LOCAL_FUNCTION SplitCandidate best_in_group(__local Finalists* finalists, SplitCandidate mine,
                                            bool is_wanted) {
  const u32 leading_bits = (u32)(real_bits(mine.gain) >> 32);
  if (mine.feature != kNone) atomic_max(&finalists->leading_bits, leading_bits);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (mine.feature != kNone && leading_bits == finalists->leading_bits)
    finalists->splits[atomic_inc(&finalists->count)] = mine;
  barrier(CLK_LOCAL_MEM_FENCE);
  SplitCandidate best = no_split();
  for (u32 i = 0; is_wanted && i < finalists->count; ++i) {
    if (is_better(finalists->splits[i], best)) best = finalists->splits[i];
  }
  return best;
}
