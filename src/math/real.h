// A double where the device has them, and the same bits in software where it has not. OpenCL C has
// no operators for types of our own, so formulas that devices share spell them out.
#ifndef RAMET_MATH_REAL_H
#define RAMET_MATH_REAL_H

#include "math/soft_double.h"

RAMET_SHARED_BEGIN

#if RAMET_HAS_DOUBLE
typedef double Real;
RAMET_FUNCTION Real real_from_bits(u64 bits) { return double_from_bits(bits); }
RAMET_FUNCTION u64 real_bits(Real x) { return double_bits(x); }
RAMET_FUNCTION Real real(float x) { return x; }
RAMET_FUNCTION Real real_of_integer(i64 x) { return (double)x; }
RAMET_FUNCTION float nearest_float(Real x) { return (float)x; }
RAMET_FUNCTION i64 whole_part(Real x) { return (i64)x; }
RAMET_FUNCTION Real plus(Real a, Real b) { return a + b; }
RAMET_FUNCTION Real times(Real a, Real b) { return a * b; }
RAMET_FUNCTION Real over(Real a, Real b) { return a / b; }
RAMET_FUNCTION Real square_root(Real x) { return sqrt(x); }
RAMET_FUNCTION Real negated(Real x) { return -x; }
RAMET_FUNCTION Real absolute(Real x) { return fabs(x); }
RAMET_FUNCTION bool is_less(Real a, Real b) { return a < b; }
RAMET_FUNCTION bool is_equal(Real a, Real b) { return a == b; }
#else
typedef u64 Real;
RAMET_FUNCTION Real real_from_bits(u64 bits) { return bits; }
RAMET_FUNCTION u64 real_bits(Real x) { return x; }
RAMET_FUNCTION Real real(float x) { return soft_from_float(float_bits(x)); }
RAMET_FUNCTION Real real_of_integer(i64 x) { return soft_from_integer(x); }
// Zero in place of a subnormal one.
RAMET_FUNCTION float nearest_float(Real x) {
  const u32 exponent = (u32)(soft_abs(x) >> 52);
  const u32 beyond = soft_is_nan(x) ? 0x7fc00000U : (u32)(x >> 63 << 31) | 0x7f800000U;
  return float_from_bits(exponent <= 1023 - 127  ? 0
                         : exponent > 1023 + 127 ? beyond
                                                 : soft_to_float(x));
}
RAMET_FUNCTION i64 whole_part(Real x) { return soft_to_integer(x); }
RAMET_FUNCTION Real plus(Real a, Real b) { return soft_add(a, b); }
RAMET_FUNCTION Real times(Real a, Real b) { return soft_multiply(a, b); }
RAMET_FUNCTION Real over(Real a, Real b) { return soft_divide(a, b); }
RAMET_FUNCTION Real square_root(Real x) { return soft_square_root(x); }
RAMET_FUNCTION Real negated(Real x) { return x ^ RAMET_SIGN_BIT; }
RAMET_FUNCTION Real absolute(Real x) { return soft_abs(x); }
RAMET_FUNCTION bool is_less(Real a, Real b) { return soft_less(a, b); }
RAMET_FUNCTION bool is_equal(Real a, Real b) {
  return !soft_is_nan(a) && soft_key(a) == soft_key(b);
}
#endif

RAMET_FUNCTION Real real_zero() { return real_from_bits(0); }
RAMET_FUNCTION Real minus(Real a, Real b) { return plus(a, negated(b)); }
RAMET_FUNCTION Real squared(Real x) { return times(x, x); }
RAMET_FUNCTION Real one_minus(Real x) { return minus(real(1), x); }
RAMET_FUNCTION Real halved(Real x) { return times(x, real(0.5F)); }

RAMET_FUNCTION bool is_positive(Real x) { return is_less(real_zero(), x); }
RAMET_FUNCTION bool is_negative(Real x) { return is_less(x, real_zero()); }
RAMET_FUNCTION bool is_nan(Real x) { return soft_is_nan(real_bits(x)); }
RAMET_FUNCTION Real larger(Real a, Real b) { return is_less(b, a) ? a : b; }
RAMET_FUNCTION Real smaller(Real a, Real b) { return is_less(a, b) ? a : b; }
RAMET_FUNCTION Real clamped(Real x, Real low, Real high) {
  return is_less(x, low) ? low : is_less(high, x) ? high : x;
}

// For exponents from -1022 to 1023.
RAMET_FUNCTION Real power_of_two(i32 exponent) {
  return real_from_bits((u64)(exponent + 1023) << 52);
}

// An unsigned integer in the order of the values, for sorting and counting.
RAMET_FUNCTION u64 ordered_key(Real x) { return soft_key(real_bits(x)); }
RAMET_FUNCTION Real value_of_key(u64 key) {
  return real_from_bits(key >= RAMET_SIGN_BIT ? key - RAMET_SIGN_BIT : 0 - key);
}

// Devices differ in the sign and payload of the NaNs that they make.
RAMET_FUNCTION Real with_plain_nan(Real x) {
  return soft_is_nan(real_bits(x)) ? real_from_bits(RAMET_NAN_BITS) : x;
}

// flush_tiny, on a value's bits.
RAMET_FUNCTION u64 flush_tiny_bits(u64 bits) {
  return soft_abs(bits) <= soft_from_float(float_bits(RAMET_FLOAT_ZERO)) ? 0 : bits;
}

RAMET_SHARED_END
#endif
