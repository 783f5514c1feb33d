// Histogram entries as ranks send them to each other. The fewer rows a histogram has, the fewer
// bits its sums need, so fields share a word. Adding such words adds each field.
#ifndef RAMET_MATH_PACKED_SUMS_H
#define RAMET_MATH_PACKED_SUMS_H

#include "math/fixed_point.h"

RAMET_SHARED_BEGIN

// Enough for the total over all ranks, and its sign.
typedef struct {
  u32 sum_bits;  // of the gradient, and of the hessian
  u32 count_bits;
} Packing;

// Three words hold a field each. Two hold the gradient, and the hessian above the count.
RAMET_FUNCTION u32 words_per_entry(Packing packing) {
  if (2 * packing.sum_bits + packing.count_bits <= 64) return 1;
  return packing.sum_bits + packing.count_bits <= 64 ? 2 : 3;
}

// `low` is signed, and fits in `bits`.
RAMET_FUNCTION i64 joined_fields(i64 high, i64 low, u32 bits) {
  return (i64)(((u64)high << bits) + (u64)low);
}
RAMET_FUNCTION i64 low_field(i64 word, u32 bits) {
  return (i64)((u64)word << (64 - bits)) >> (64 - bits);
}
RAMET_FUNCTION i64 high_field(i64 word, u32 bits) { return (word - low_field(word, bits)) >> bits; }

RAMET_FUNCTION void pack_entry(Packing packing, Sums sums, RAMET_GLOBAL i64* message, u64 index) {
  const u32 words = words_per_entry(packing);
  message += index * words;
  if (words == 1) {
    message[0] = joined_fields(joined_fields(sums.gradient, sums.hessian, packing.sum_bits),
                               sums.count, packing.count_bits);
    return;
  }
  message[0] = sums.gradient;
  message[1] =
      words == 2 ? joined_fields(sums.hessian, sums.count, packing.count_bits) : sums.hessian;
  if (words == 3) message[2] = sums.count;
}

RAMET_FUNCTION Sums unpack_entry(Packing packing, RAMET_GLOBAL const i64* message, u64 index) {
  const u32 words = words_per_entry(packing);
  message += index * words;
  Sums sums = {message[0], message[words > 1 ? 1 : 0], message[words - 1]};
  if (words == 3) return sums;
  const i64 rest = high_field(sums.count, packing.count_bits);
  sums.count = low_field(sums.count, packing.count_bits);
  sums.hessian = words == 2 ? rest : low_field(rest, packing.sum_bits);
  if (words == 1) sums.gradient = high_field(rest, packing.sum_bits);
  return sums;
}

RAMET_SHARED_END

#endif
