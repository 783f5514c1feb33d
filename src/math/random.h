// Random numbers without state: each is a hash of what it is drawn for, so it does not depend on
// the order of the draws, nor on which thread, device or rank makes them.
#ifndef RAMET_MATH_RANDOM_H
#define RAMET_MATH_RANDOM_H

#include "math/real.h"

RAMET_SHARED_BEGIN

// Derives a key from `key` and `value`, with SplitMix64's constants.
RAMET_FUNCTION u64 mix(u64 key, u64 value) {
  u64 x = key + (value + 1) * 0x9e3779b97f4a7c15UL;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
  return x ^ (x >> 31);
}

// True with probability odds / 2^32.
RAMET_FUNCTION bool is_drawn(u64 key, u64 item, u64 odds) { return (mix(key, item) >> 32) < odds; }

RAMET_FUNCTION u64 odds_of(Real probability) {
  return (u64)whole_part(times(smaller(probability, real(1)), real(0x1p32F)));
}

RAMET_SHARED_END

#endif
