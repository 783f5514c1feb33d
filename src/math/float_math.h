// Arithmetic in floats that gives the same bits on every device. It is for gradients, of which only
// about 20 bits reach a histogram, and it is fast where doubles are slow or absent.
//
// Devices divide floats inexactly, so there is no division here. Some also read subnormal floats as
// zero, so any result that might be one goes through flushed() before it is used.
#ifndef RAMET_MATH_FLOAT_MATH_H
#define RAMET_MATH_FLOAT_MATH_H

#include "math/real.h"

RAMET_SHARED_BEGIN

#define RAMET_LARGEST_FLOAT 3e38F

RAMET_FUNCTION float size_of(float x) { return float_from_bits(float_bits(x) & 0x7fffffffU); }

// Like ?:, of which compilers would make branches, and then not vectorise the CPU's loops.
RAMET_FUNCTION float either(bool is_first, float first, float second) {
  const u32 mask = 0 - (u32)is_first;
  return float_from_bits((float_bits(first) & mask) | (float_bits(second) & ~mask));
}

RAMET_FUNCTION float clamped_float(float x, float low, float high) {
  return either(x < low, low, either(x > high, high, x));
}

// Finite, and either zero or far from subnormal. NaN becomes zero.
RAMET_FUNCTION float flushed(float x) {
  return either(size_of(x) > RAMET_FLOAT_ZERO,
                clamped_float(x, -RAMET_LARGEST_FLOAT, RAMET_LARGEST_FLOAT), 0.0F);
}

// The same for a Real.
RAMET_FUNCTION float storable(Real x) { return flushed(nearest_float(x)); }

// Within two roundings. Gaming cards convert 64-bit integers slowly, so this takes the halves.
RAMET_FUNCTION float float_of_size(i64 x) {
  const u64 size = x < 0 ? 0 - (u64)x : (u64)x;
  return (float)(u32)(size >> 32) * 0x1p32F + (float)(u32)size;
}

// An unsigned integer in the order of the values. Both zeros get one key.
RAMET_FUNCTION u32 float_key(float x) {
  const u32 bits = float_bits(x);
  return bits < 0x80000000U ? bits + 0x80000000U : 0 - bits;
}

RAMET_FUNCTION float float_of_key(u32 key) {
  return float_from_bits(key >= 0x80000000U ? key - 0x80000000U : 0 - key);
}

// 1 / x for x from 2^-100 to 2^100: a guess from the bits, and three of Newton's steps.
RAMET_FUNCTION float reciprocal(float x) {
  float y = float_from_bits(0x7ef311c7U - float_bits(x));
  for (i32 step = 0; step < 3; ++step) y += y * (1 - x * y);
  return y;
}

// exp(x) = factor * 2^twos.
typedef struct {
  float factor;
  i32 twos;
} ExpParts;

// For x up to 708 in size.
RAMET_FUNCTION ExpParts exp_parts(float x) {
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  const float shifted = x * 1.442695F + 0x1.8p23F;
  const float twos = shifted - 0x1.8p23F;
  // ln 2 in two parts; the first has so few bits that its product is exact.
  const float r = (x - twos * 0x1.62ep-1F) - twos * 0x1.0bfbe8p-15F;
  float series = 1.984127e-4F;  // 1 / 7!, and so on
  series = series * r + 1.3888889e-3F;
  series = series * r + 8.333334e-3F;
  series = series * r + 4.1666668e-2F;
  series = series * r + 0.16666667F;
  series = series * r + 0.5F;
  const ExpParts parts = {1 + (r + series * (r * r)), (i32)(float_bits(shifted) - 0x4b400000U)};
  return parts;
}

// exp(x) for x up to 0. It stays above 2^-99.
RAMET_FUNCTION float decay(float x) {
  const ExpParts parts = exp_parts(either(x < -68, -68, x));
  return float_from_bits(float_bits(parts.factor) + ((u32)parts.twos << 23));
}

// To a float's precision, over the whole range of a Real.
RAMET_FUNCTION Real rough_exp(Real x) {
  const ExpParts parts = exp_parts(clamped_float(storable(x), -707, 708));
  return real_from_bits(real_bits(real(parts.factor)) + ((u64)(i64)parts.twos << 52));
}

// The logistic function, and 1 minus it. Each is precise even when it is tiny.
typedef struct {
  float yes;
  float no;
} Chances;

RAMET_FUNCTION Chances chances_of(float log_odds) {
  const float odds = decay(-size_of(log_odds));
  const float likelier = reciprocal(1 + odds);
  const float rarer = odds * likelier;
  const Chances chances = {either(log_odds < 0, rarer, likelier),
                           either(log_odds < 0, likelier, rarer)};
  return chances;
}

RAMET_SHARED_END
#endif
