// Doubles as unsigned integers in the same order, for sorting and counting.
#ifndef RAMET_MATH_ORDERED_KEY_H
#define RAMET_MATH_ORDERED_KEY_H

#include "math/soft_double.h"

RAMET_SHARED_BEGIN

RAMET_FUNCTION u64 ordered_key(double x) { return soft_key(double_bits(x)); }

RAMET_FUNCTION double value_of_key(u64 key) {
  return double_from_bits(key >= RAMET_SIGN_BIT ? key - RAMET_SIGN_BIT : 0 - key);
}

RAMET_SHARED_END

#endif
