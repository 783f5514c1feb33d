// A double where the device has them, and the same bits in software where it has not.
#ifndef RAMET_MATH_REAL_H
#define RAMET_MATH_REAL_H

#include "math/soft_double.h"

RAMET_SHARED_BEGIN

#if RAMET_HAS_DOUBLE
typedef double Real;
RAMET_FUNCTION Real real_from_bits(u64 bits) { return double_from_bits(bits); }
RAMET_FUNCTION u64 real_bits(Real x) { return double_bits(x); }
RAMET_FUNCTION Real real_add(Real a, Real b) { return a + b; }
RAMET_FUNCTION Real real_multiply(Real a, Real b) { return a * b; }
RAMET_FUNCTION Real real_divide(Real a, Real b) { return a / b; }
#else
typedef u64 Real;
RAMET_FUNCTION Real real_from_bits(u64 bits) { return bits; }
RAMET_FUNCTION u64 real_bits(Real x) { return x; }
RAMET_FUNCTION Real real_add(Real a, Real b) { return soft_add(a, b); }
RAMET_FUNCTION Real real_multiply(Real a, Real b) { return soft_multiply(a, b); }
RAMET_FUNCTION Real real_divide(Real a, Real b) { return soft_divide(a, b); }
#endif

RAMET_FUNCTION Real real_zero() { return real_from_bits(0); }
RAMET_FUNCTION Real real_negate(Real x) { return real_from_bits(real_bits(x) ^ RAMET_SIGN_BIT); }
RAMET_FUNCTION bool real_less(Real a, Real b) { return soft_less(real_bits(a), real_bits(b)); }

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
