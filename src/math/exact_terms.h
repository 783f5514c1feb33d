// Exact summation of doubles. A sum is a fixed-point number as wide as the whole range of doubles,
// in base 65536. A term touches five neighbouring digits; carries wait until the sum is read.
#ifndef RAMET_MATH_EXACT_TERMS_H
#define RAMET_MATH_EXACT_TERMS_H

#include "math/real.h"

RAMET_SHARED_BEGIN

enum {
  kTermDigits = 5,
  kValueDigits = 132,
  // Infinities and NaNs are counted apart.
  kPositiveInfinities = kValueDigits,
  kNegativeInfinities,
  kNotNumbers,
  kSumDigits = kValueDigits + kTermDigits
};

typedef struct {
  i32 first;  // digit i of a sum weighs 2^(16 i - 1075)
  i32 digits[kTermDigits];
} ExactTerm;

RAMET_FUNCTION ExactTerm exact_term(Real x) {
  const u64 bits = real_bits(x);
  const u32 exponent = (u32)(bits >> 52) & 0x7ff;
  const u64 fraction = bits & 0xfffffffffffffUL;
  const i32 sign = bits >> 63 != 0 ? -1 : 1;
  // Mesa 22's compiler crashes on an initialiser here.
  ExactTerm term;
  term.first = (i32)(exponent >> 4);
  for (i32 i = 0; i < kTermDigits; ++i) term.digits[i] = 0;
  if (exponent == 0x7ff) {
    term.first = kValueDigits;
    term.digits[0] = fraction == 0 && sign > 0 ? 1 : 0;
    term.digits[1] = fraction == 0 && sign < 0 ? 1 : 0;
    term.digits[2] = fraction != 0 ? 1 : 0;
  } else if (exponent != 0) {
    const u64 mantissa = fraction | 0x10000000000000UL;
    const u32 shift = exponent & 15;
    for (i32 i = 0; i < 4; ++i) term.digits[i] = sign * (i32)(mantissa << shift >> 16 * i & 0xffff);
    term.digits[4] = sign * (i32)(mantissa >> 32 >> (32 - shift));
  }
  return term;
}

RAMET_SHARED_END

#endif
