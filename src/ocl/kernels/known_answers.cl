#include "ocl/kernels/common.cl"
#include "ocl/kernels/known_answers.h"

// Writes each work-item's answer, and adds its high half to one of the totals that come first, in
// the way that histograms are summed: in local memory, with carries.
KERNEL give_answers(__global u64* answers) {
  __local u32 sums[kAnswerTotals];
  const u32 item = get_local_id(0);
  if (item < kAnswerTotals) sums[item] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const u64 answer = known_answer(get_global_id(0));
  answers[kAnswerTotals + get_global_id(0)] = answer;
  __global i64* totals = (__global i64*)answers;
  const u32 term = (u32)(answer >> 32);
  if (atomic_add(sums + answer % kAnswerTotals, term) > ~term)
    add_atomically(totals + answer % kAnswerTotals, 0x100000000L);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < kAnswerTotals) add_atomically(totals + item, sums[item]);
}
