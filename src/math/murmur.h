// MurmurHash3 (x86, 32-bit).
#ifndef RAMET_MATH_MURMUR_H
#define RAMET_MATH_MURMUR_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

RAMET_FUNCTION u32 murmur_scramble(u32 word) {
  const u32 spread = word * 0xcc9e2d51U;
  return (spread << 15 | spread >> 17) * 0x1b873593U;
}

RAMET_FUNCTION u32 murmur_step(u32 state, u32 word) {
  const u32 mixed = state ^ murmur_scramble(word);
  return (mixed << 13 | mixed >> 19) * 5 + 0xe6546b64U;
}

// `tail` holds the last length % 4 bytes.
RAMET_FUNCTION u32 murmur_finish(u32 state, u32 tail, u32 length) {
  u32 hash = state ^ murmur_scramble(tail) ^ length;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

RAMET_FUNCTION u32 murmur_of_bytes(RAMET_GLOBAL const u8* bytes, u64 length, u32 seed) {
  u32 state = seed;
  u64 left = length;
  for (; left >= 4; left -= 4, bytes += 4) {
    state = murmur_step(state,
                        bytes[0] | (u32)bytes[1] << 8 | (u32)bytes[2] << 16 | (u32)bytes[3] << 24);
  }
  u32 tail = 0;
  while (left > 0) tail = tail << 8 | bytes[--left];
  return murmur_finish(state, tail, (u32)length);
}

// Of the integer's decimal text, which is held in three words with its first character lowest.
RAMET_FUNCTION u32 murmur_of_integer(u64 magnitude, bool is_negative, u32 seed) {
  u64 front = 0;
  u64 middle = 0;
  u64 back = 0;
  u32 length = 0;
  for (bool owes_sign = is_negative; length == 0 || magnitude != 0 || owes_sign; ++length) {
    const bool is_sign = length != 0 && magnitude == 0;
    back = back << 8 | middle >> 56;
    middle = middle << 8 | front >> 56;
    front = front << 8 | (is_sign ? '-' : '0' + magnitude % 10);
    magnitude /= 10;
    owes_sign = owes_sign && !is_sign;
  }
  u32 state = seed;
  for (u32 left = length; left >= 4; left -= 4) {
    state = murmur_step(state, (u32)front);
    front = front >> 32 | middle << 32;
    middle = middle >> 32 | back << 32;
    back >>= 32;
  }
  return murmur_finish(state, (u32)front, length);
}

RAMET_SHARED_END

#endif
