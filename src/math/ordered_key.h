// Doubles as unsigned integers in the same order, for sorting and counting.
#ifndef RAMET_MATH_ORDERED_KEY_H
#define RAMET_MATH_ORDERED_KEY_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

#define RAMET_SIGN_BIT 0x8000000000000000UL

// Both zeros get one key, and the trailing zero bits of a value stay zero.
RAMET_FUNCTION u64 ordered_key(double x) {
  const u64 bits = double_bits(x);
  return bits < RAMET_SIGN_BIT ? bits + RAMET_SIGN_BIT : 0 - bits;
}

RAMET_FUNCTION double value_of_key(u64 key) {
  return double_from_bits(key >= RAMET_SIGN_BIT ? key - RAMET_SIGN_BIT : 0 - key);
}

RAMET_SHARED_END

#endif
