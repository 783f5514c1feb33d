// Hashes of results that a careless compiler would change.
#ifndef RAMET_OCL_KERNELS_KNOWN_ANSWERS_H
#define RAMET_OCL_KERNELS_KNOWN_ANSWERS_H

#include "math/murmur.h"
#include "math/random.h"
#include "math/soft_double.h"
#if RAMET_HAS_DOUBLE
#include "math/elementary.h"
#endif

RAMET_SHARED_BEGIN

enum { kAnswerTotals = 16 };

RAMET_FUNCTION u64 integer_answer(u64 item) {
  const u64 a = mix(item, 0);
  const u64 b = mix(item, 1);
  const u64 rounded = (u64)round_to_even((float)(i32)a * 0x1p-12F);
  const u64 soft = soft_divide(soft_multiply(a, b), soft_add(a, b));
  return mix(mix(rounded, soft), murmur_of_integer(a, false, 0));
}

#if RAMET_HAS_DOUBLE
RAMET_FUNCTION u64 double_answer(u64 item) {
  const double x = (double)(i64)mix(item, 2) * 0x1p-60;
  const double y = portable_exp(x);
  const double fusible = x * y + portable_log(y + 1);
  return mix(mix(double_bits(fusible), double_bits(x / sqrt(y))), float_bits((float)y));
}
#endif

RAMET_SHARED_END

#endif
