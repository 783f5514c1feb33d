// exp and log of our own, within 2 ulp: no two maths libraries round alike.
#ifndef RAMET_MATH_ELEMENTARY_H
#define RAMET_MATH_ELEMENTARY_H

#include "math/real.h"

RAMET_SHARED_BEGIN

// Constants are given by their bits, since a device without doubles cannot read them otherwise.
//
// ln 2 in two parts; the first has so few bits that its product with an exponent is exact.
#define RAMET_LN2_HIGH real_from_bits(0x3fe62e42fee00000UL)
#define RAMET_LN2_LOW real_from_bits(0x3dea39ef35793c76UL)
#define RAMET_LN2 real_from_bits(0x3fe62e42fefa39efUL)
#define RAMET_LOG2_E real_from_bits(0x3ff71547652b82feUL)

enum { kExpTerms = 12, kLogTerms = 11 };
// 1/13!, 1/12! and so on to 1/2!.
RAMET_TABLE u64 kExpSeries[kExpTerms] = {
    0x3de6124613a86d09UL, 0x3e21eed8eff8d898UL, 0x3e5ae64567f544e4UL, 0x3e927e4fb7789f5cUL,
    0x3ec71de3a556c734UL, 0x3efa01a01a01a01aUL, 0x3f2a01a01a01a01aUL, 0x3f56c16c16c16c17UL,
    0x3f81111111111111UL, 0x3fa5555555555555UL, 0x3fc5555555555555UL, 0x3fe0000000000000UL};
// 2/23, 2/21 and so on to 2/3.
RAMET_TABLE u64 kLogSeries[kLogTerms] = {
    0x3fb642c8590b2164UL, 0x3fb8618618618618UL, 0x3fbaf286bca1af28UL, 0x3fbe1e1e1e1e1e1eUL,
    0x3fc1111111111111UL, 0x3fc3b13b13b13b14UL, 0x3fc745d1745d1746UL, 0x3fcc71c71c71c71cUL,
    0x3fd2492492492492UL, 0x3fd999999999999aUL, 0x3fe5555555555555UL};

// Saturates outside [-708, 709], so the result is never zero, subnormal or infinite.
RAMET_FUNCTION Real portable_exp(Real x) {
  const Real bounded = clamped(x, real(-708), real(709));
  // Adding 1.5 * 2^52 rounds to an integer and leaves it in the low bits.
  const Real shifted = plus(times(bounded, RAMET_LOG2_E), real(0x1.8p52F));
  const Real twos = minus(shifted, real(0x1.8p52F));
  const Real r = minus(minus(bounded, times(twos, RAMET_LN2_HIGH)), times(twos, RAMET_LN2_LOW));
  Real series = real_from_bits(kExpSeries[0]);
  for (i32 i = 1; i < kExpTerms; ++i)
    series = plus(times(series, r), real_from_bits(kExpSeries[i]));
  return times(plus(real(1), plus(r, times(series, squared(r)))),
               real_from_bits((real_bits(shifted) + 1023) << 52));
}

// For positive, finite, normal x. Uses log m = 2 atanh((m - 1) / (m + 1)) with m near 1.
RAMET_FUNCTION Real portable_log(Real x) {
  const u64 root_half = 0x3fe6a09e667f3bcdUL;
  const i64 exponent = (i64)(real_bits(x) - root_half) >> 52;
  const Real twos = real_of_integer(exponent);
  const Real f = minus(real_from_bits(real_bits(x) - ((u64)exponent << 52)), real(1));
  const Real s = over(f, plus(real(2), f));
  const Real z = squared(s);
  Real series = real_from_bits(kLogSeries[0]);
  for (i32 i = 1; i < kLogTerms; ++i)
    series = plus(times(series, z), real_from_bits(kLogSeries[i]));
  const Real correction = minus(times(s, minus(f, times(series, z))), times(twos, RAMET_LN2_LOW));
  return plus(times(twos, RAMET_LN2_HIGH), minus(f, correction));
}

RAMET_FUNCTION Real logistic(Real x) {
  return over(real(1), plus(real(1), portable_exp(negated(x))));
}

RAMET_SHARED_END
#endif
