// An exact sum over a work-group. Each of 32 neighbouring work-items has its own copy of the
// digits, in its own bank. A copy's 32-bit digits take 2^15 terms, which bounds a work-group's
// rows.
#include "math/exact_terms.h"
#include "ocl/kernels/common.cl"

#define SUM_COPIES 32
#define SUM_WORDS (kSumDigits * SUM_COPIES)

LOCAL_FUNCTION void begin_sum(__local i32* digits) {
  for (u32 i = get_local_id(0); i < SUM_WORDS; i += GROUP_SIZE) digits[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

LOCAL_FUNCTION void add_term(__local i32* digits, Real value) {
  const ExactTerm term = exact_term(value);
#pragma unroll
  for (i32 i = 0; i < kTermDigits; ++i) {
    atomic_add(digits + (term.first + i) * SUM_COPIES + get_local_id(0) % SUM_COPIES,
               term.digits[i]);
  }
}

LOCAL_FUNCTION void end_sum(__local const i32* digits, __global i64* totals) {
  barrier(CLK_LOCAL_MEM_FENCE);
  const u32 digit = get_local_id(0);
  if (digit < kSumDigits) {
    i64 total = 0;
    for (u32 copy = 0; copy < SUM_COPIES; ++copy)
      total += digits[digit * SUM_COPIES + (copy + digit) % SUM_COPIES];
    if (total != 0) add_atomically(totals + digit, total);
  }
}
