// The headers in src/math compile both as C++ and as OpenCL C, so that host and device evaluate
// the very same formulas. They keep to what the two languages share, and to the operations that
// IEEE 754 rounds one way only: + - * / and sqrt, never fused.
#ifndef RAMET_MATH_PORTABLE_H
#define RAMET_MATH_PORTABLE_H

#include "math/dialect.h"

RAMET_SHARED_BEGIN

RAMET_FUNCTION bool has_bit(RAMET_GLOBAL const u32* bitset, u64 words, u32 index) {
  return index >> 5 < words && (bitset[index >> 5] >> (index & 31) & 1) != 0;
}

// Magnitudes up to this read as zero everywhere, as in LightGBM, so subnormals never matter.
#define RAMET_FLOAT_ZERO 1e-35F

#if RAMET_HAS_DOUBLE
#define RAMET_ZERO ((double)RAMET_FLOAT_ZERO)

RAMET_FUNCTION double larger(double a, double b) { return a > b ? a : b; }
RAMET_FUNCTION double smaller(double a, double b) { return a < b ? a : b; }
RAMET_FUNCTION double clamped(double x, double low, double high) {
  return x < low ? low : x > high ? high : x;
}
RAMET_FUNCTION double flush_tiny(double x) { return fabs(x) <= RAMET_ZERO ? 0.0 : x; }

#endif

RAMET_SHARED_END

#endif
