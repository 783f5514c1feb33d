// exp and log of our own, within 2 ulp: no two maths libraries round alike.
#ifndef RAMET_MATH_ELEMENTARY_H
#define RAMET_MATH_ELEMENTARY_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

// ln 2 in two parts; the first has so few bits that its product with an exponent is exact.
#define RAMET_LN2_HIGH 0x1.62e42feep-1
#define RAMET_LN2_LOW 0x1.a39ef35793c76p-33

// Saturates outside [-708, 709], so the result is never zero, subnormal or infinite.
RAMET_FUNCTION double portable_exp(double x) {
  const double bounded = clamped(x, -708.0, 709.0);
  // Adding 1.5 * 2^52 rounds to an integer and leaves it in the low bits.
  const double shifted = bounded * 0x1.71547652b82fep+0 + 0x1.8p52;
  const double twos = shifted - 0x1.8p52;
  const double r = (bounded - twos * RAMET_LN2_HIGH) - twos * RAMET_LN2_LOW;
  double series = 1.0 / 6227020800.0;
  series = series * r + 1.0 / 479001600.0;
  series = series * r + 1.0 / 39916800.0;
  series = series * r + 1.0 / 3628800.0;
  series = series * r + 1.0 / 362880.0;
  series = series * r + 1.0 / 40320.0;
  series = series * r + 1.0 / 5040.0;
  series = series * r + 1.0 / 720.0;
  series = series * r + 1.0 / 120.0;
  series = series * r + 1.0 / 24.0;
  series = series * r + 1.0 / 6.0;
  series = series * r + 0.5;
  return (1.0 + (r + series * (r * r))) * double_from_bits((double_bits(shifted) + 1023) << 52);
}

// For positive, finite, normal x. Uses log m = 2 atanh((m - 1) / (m + 1)) with m near 1.
RAMET_FUNCTION double portable_log(double x) {
  const u64 root_half = 0x3fe6a09e667f3bcdUL;
  const i64 twos = (i64)(double_bits(x) - root_half) >> 52;
  const double f = double_from_bits(double_bits(x) - ((u64)twos << 52)) - 1.0;
  const double s = f / (2.0 + f);
  const double z = s * s;
  double series = 2.0 / 23.0;
  series = series * z + 2.0 / 21.0;
  series = series * z + 2.0 / 19.0;
  series = series * z + 2.0 / 17.0;
  series = series * z + 2.0 / 15.0;
  series = series * z + 2.0 / 13.0;
  series = series * z + 2.0 / 11.0;
  series = series * z + 2.0 / 9.0;
  series = series * z + 2.0 / 7.0;
  series = series * z + 2.0 / 5.0;
  series = series * z + 2.0 / 3.0;
  const double correction = s * (f - series * z) - (double)twos * RAMET_LN2_LOW;
  return (double)twos * RAMET_LN2_HIGH + (f - correction);
}

RAMET_FUNCTION double logistic(double x) { return 1.0 / (1.0 + portable_exp(-x)); }

RAMET_SHARED_END

#endif
