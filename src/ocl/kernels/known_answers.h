// Hashes of results that a careless compiler would change.
#ifndef RAMET_OCL_KERNELS_KNOWN_ANSWERS_H
#define RAMET_OCL_KERNELS_KNOWN_ANSWERS_H

#include "math/elementary.h"
#include "math/float_math.h"
#include "math/murmur.h"
#include "math/random.h"

RAMET_SHARED_BEGIN

enum { kAnswerTotals = 16 };

RAMET_FUNCTION u64 integer_answer(u64 item) {
  const u64 a = mix(item, 0);
  const u64 b = mix(item, 1);
  const u64 rounded = (u64)round_to_even((float)(i32)a * 0x1p-12F);
  const u64 soft = soft_divide(soft_multiply(a, b), soft_add(a, b));
  return mix(mix(rounded, soft), murmur_of_integer(a, false, 0));
}

RAMET_FUNCTION u64 known_answer(u64 item) {
  const Real x = times(real_of_integer((i64)mix(item, 2)), real(0x1p-60F));
  const Real y = portable_exp(x);
  const Real fusible = plus(times(x, y), portable_log(plus(y, real(1))));
  const u64 of_reals = mix(real_bits(fusible), real_bits(over(x, square_root(y))));
  return integer_answer(item) ^ mix(of_reals, float_bits(chances_of(storable(x)).yes));
}

RAMET_SHARED_END

#endif
