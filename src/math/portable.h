// The headers in src/math compile both as C++ and as OpenCL C, so that host and device evaluate
// the very same formulas. They keep to what the two languages share, and to the operations that
// every device rounds one way only, never fused: + - * / and sqrt of a Real, and + - * of floats.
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

RAMET_FUNCTION double flush_tiny(double x) { return fabs(x) <= RAMET_ZERO ? 0.0 : x; }

#endif

RAMET_SHARED_END

#endif
