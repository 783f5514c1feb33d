// IEEE 754 doubles in integer arithmetic, rounded to nearest, for devices that have none. A value
// is its bits.
#ifndef RAMET_MATH_SOFT_DOUBLE_H
#define RAMET_MATH_SOFT_DOUBLE_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

#define RAMET_SIGN_BIT 0x8000000000000000UL
#define RAMET_INFINITY_BITS 0x7ff0000000000000UL
#define RAMET_NAN_BITS 0x7ff8000000000000UL

RAMET_FUNCTION u64 soft_abs(u64 x) { return x & ~RAMET_SIGN_BIT; }
RAMET_FUNCTION bool soft_is_nan(u64 x) { return soft_abs(x) > RAMET_INFINITY_BITS; }

// In the order of the values. Both zeros get one key, and trailing zero bits stay zero.
RAMET_FUNCTION u64 soft_key(u64 x) { return x < RAMET_SIGN_BIT ? x + RAMET_SIGN_BIT : 0 - x; }
RAMET_FUNCTION bool soft_less(u64 a, u64 b) {
  return !soft_is_nan(a) && !soft_is_nan(b) && soft_key(a) < soft_key(b);
}

// digits * 2^exponent.
typedef struct {
  u64 digits;
  i32 exponent;
} SoftParts;

// Of a finite value that is not zero. Bit 52 of the digits is their highest.
RAMET_FUNCTION SoftParts soft_parts(u64 x) {
  const i32 biased = (i32)(soft_abs(x) >> 52);
  const u64 digits = (x << 12 >> 12) | (biased != 0 ? 1UL << 52 : 0);
  const i32 shift = leading_zeros(digits) - 11;
  const SoftParts parts = {digits << shift, (biased != 0 ? biased : 1) - 1075 - shift};
  return parts;
}

// The nearest double to digits * 2^exponent. A set lowest bit may stand for any that were dropped.
RAMET_FUNCTION u64 soft_round(u64 sign, u64 digits, i32 exponent) {
  if (digits == 0) return sign;
  const i32 shift = leading_zeros(digits);
  const i32 biased = exponent - shift + 1086;
  const i32 dropped = biased < 1 ? 12 - biased : 11;
  if (biased >= 2047) return sign | RAMET_INFINITY_BITS;
  if (dropped > 64) return sign;
  const u64 kept = digits << shift >> 1 >> (dropped - 1);
  const u64 rest = digits << shift << (64 - dropped);
  const u64 up = (rest | (kept & 1)) > RAMET_SIGN_BIT ? 1 : 0;
  // The leading digit, and a carry out of the rounding, add themselves to the exponent.
  return sign | (((u64)(biased < 1 ? 0 : biased - 1) << 52) + kept + up);
}

RAMET_FUNCTION u64 soft_from_float(u32 bits) {
  const u64 sign = (u64)(bits >> 31) << 63;
  const i32 biased = (i32)(bits >> 23 & 255);
  const u64 fraction = bits & 0x7fffffU;
  if (biased == 0) return soft_round(sign, fraction, -149);
  return sign | (u64)(biased == 255 ? 2047 : biased + 896) << 52 | fraction << 29;
}

// The bits of the nearest float, which must be a normal one.
RAMET_FUNCTION u32 soft_to_float(u64 x) {
  const u64 rebased = soft_abs(x) - (896UL << 52);
  return (u32)(x >> 63 << 31) | (u32)((rebased + 0xfffffffUL + (rebased >> 29 & 1)) >> 29);
}

RAMET_FUNCTION u64 soft_from_integer(i64 x) {
  return soft_round((u64)x & RAMET_SIGN_BIT, x < 0 ? 0 - (u64)x : (u64)x, 0);
}

// Rounded towards zero. The value must be below 2^63 in size.
RAMET_FUNCTION i64 soft_to_integer(u64 x) {
  const u32 biased = (u32)(soft_abs(x) >> 52);
  if (biased < 1023) return 0;
  const i64 size = (i64)((x << 11 | RAMET_SIGN_BIT) >> (1086 - biased));
  return x >= RAMET_SIGN_BIT ? -size : size;
}

RAMET_FUNCTION u64 soft_add(u64 a, u64 b) {
  const u64 large = soft_abs(a) >= soft_abs(b) ? a : b;
  const u64 small = a ^ b ^ large;
  const bool subtracts = (a ^ b) >= RAMET_SIGN_BIT;
  const bool cancels = subtracts && soft_abs(a) == soft_abs(b);
  if (soft_abs(large) >= RAMET_INFINITY_BITS) return cancels ? RAMET_NAN_BITS : large;
  if (cancels) return 0;
  if (soft_abs(small) == 0) return large;
  const SoftParts high = soft_parts(large);
  const SoftParts low = soft_parts(small);
  const i32 gap = high.exponent - low.exponent < 63 ? high.exponent - low.exponent : 63;
  const u64 shifted = low.digits << 10 >> gap;
  const u64 term = shifted | (shifted << gap != low.digits << 10 ? 1 : 0);
  return soft_round(large & RAMET_SIGN_BIT, (high.digits << 10) + (subtracts ? 0 - term : term),
                    high.exponent - 10);
}

RAMET_FUNCTION u64 soft_multiply(u64 a, u64 b) {
  const u64 sign = (a ^ b) & RAMET_SIGN_BIT;
  const bool has_zero = soft_abs(a) == 0 || soft_abs(b) == 0;
  if (soft_abs(a) >= RAMET_INFINITY_BITS || soft_abs(b) >= RAMET_INFINITY_BITS) {
    return has_zero || soft_is_nan(a) || soft_is_nan(b) ? RAMET_NAN_BITS
                                                        : sign | RAMET_INFINITY_BITS;
  }
  if (has_zero) return sign;
  const SoftParts x = soft_parts(a);
  const SoftParts y = soft_parts(b);
  const u64 bottom = 0xffffffffUL;
  const u64 low = (x.digits & bottom) * (y.digits & bottom);
  const u64 middle =
      (x.digits >> 32) * (y.digits & bottom) + (x.digits & bottom) * (y.digits >> 32) + (low >> 32);
  // The top 64 of the product's 106 bits.
  const u64 top = ((x.digits >> 32) * (y.digits >> 32) << 22) + (middle >> 10);
  const u64 is_inexact = ((middle & 1023) | (low & bottom)) != 0 ? 1 : 0;
  return soft_round(sign, top | is_inexact, x.exponent + y.exponent + 42);
}

// Inlined all over the split search, it would make Intel's GPUs spill registers.
#ifdef cl_intel_subgroups
#define RAMET_DIVISION static __attribute__((noinline))
#else
#define RAMET_DIVISION RAMET_FUNCTION
#endif

RAMET_DIVISION u64 soft_divide(u64 a, u64 b) {
  const u64 sign = (a ^ b) & RAMET_SIGN_BIT;
  const bool overflows = soft_abs(a) == RAMET_INFINITY_BITS || soft_abs(b) == 0;
  const bool vanishes = soft_abs(a) == 0 || soft_abs(b) == RAMET_INFINITY_BITS;
  if (soft_is_nan(a) || soft_is_nan(b) || (overflows && vanishes)) return RAMET_NAN_BITS;
  if (overflows || vanishes) return sign | (overflows ? RAMET_INFINITY_BITS : 0);
  const SoftParts x = soft_parts(a);
  const SoftParts y = soft_parts(b);
  u64 quotient = 0;
  u64 rest = x.digits;
  for (i32 step = 0; step < 6; ++step) {
    rest <<= 10;
    quotient = (quotient << 10) + rest / y.digits;
    rest %= y.digits;
  }
  return soft_round(sign, quotient | (rest != 0 ? 1 : 0), x.exponent - y.exponent - 60);
}

// Of a finite value that is not negative, one bit of the root at a time.
RAMET_FUNCTION u64 soft_square_root(u64 x) {
  if (soft_abs(x) == 0) return x;
  const SoftParts parts = soft_parts(x);
  const i32 odd = parts.exponent & 1;
  u64 digits = parts.digits << (10 + odd);
  u64 root = 0;
  u64 rest = 0;
  for (i32 step = 0; step < 57; ++step, digits <<= 2) {
    rest = rest << 2 | digits >> 62;
    const u64 trial = root << 2 | 1;
    root = root << 1 | (rest >= trial ? 1 : 0);
    if (rest >= trial) rest -= trial;
  }
  return soft_round(0, root | (rest != 0 ? 1 : 0), (parts.exponent - odd - 60) / 2);
}

RAMET_SHARED_END

#endif
