// Trees as one array of 64-bit words. A leaf's word is its value. An inner node's has its test in
// the low half, and in the high half the index of its left child, which the right one follows, and
// two bits that say which of them are leaves. A position is an index and such a bit.
#ifndef RAMET_MATH_FOREST_WALK_H
#define RAMET_MATH_FOREST_WALK_H

#include "math/cells.h"

RAMET_SHARED_BEGIN

RAMET_FUNCTION bool is_at_leaf(u32 position) { return (position & 1) != 0; }
RAMET_FUNCTION u32 index_at(u32 position) { return position >> 1; }

RAMET_FUNCTION u32 step_down(RAMET_GLOBAL const u64* nodes, bool has_sets,
                             RAMET_GLOBAL const u32* sets, u32 position,
                             RAMET_CELLS const u8* block, u32 lane) {
  const u64 node = nodes[index_at(position)];
  const u32 side = side_of((u32)node, has_sets, sets, block, lane);
  const u32 children = (u32)(node >> 32);
  return ((children >> 2) + side) << 1 | (children >> side & 1);
}

// A linear leaf's first term has its constant, and in `place` the number of terms that follow.
typedef struct {
  Real coefficient;
  u64 place;  // of a value cell
} LinearTerm;

// `first_terms` is null, or has for each index where its terms start, and 0 if it has none.
RAMET_FUNCTION Real value_at(RAMET_GLOBAL const u64* nodes, RAMET_GLOBAL const u32* first_terms,
                             RAMET_GLOBAL const LinearTerm* all_terms, u32 index,
                             RAMET_CELLS const u8* block, u32 lane) {
  const Real plain = real_from_bits(nodes[index]);
  if (!first_terms || first_terms[index] == 0) return plain;
  RAMET_GLOBAL const LinearTerm* terms = all_terms + first_terms[index];
  Real sum = terms[0].coefficient;
  for (u64 i = 1; i <= terms[0].place; ++i) {
    const u64 bits = ((RAMET_CELLS const u64*)(block + terms[i].place))[lane];
    if (soft_is_nan(bits)) return plain;
    sum = plus(sum, times(terms[i].coefficient, real_from_bits(bits)));
  }
  return sum;
}

// Whether the best class leads by more than `margin`. A lone score competes with its negative.
RAMET_FUNCTION bool is_decided(RAMET_GLOBAL const Real* scores, u32 outputs, u64 stride,
                               Real margin) {
  Real best = scores[0];
  Real second = outputs == 1 ? negated(best) : negated(real_from_bits(RAMET_INFINITY_BITS));
  for (u32 output = 1; output < outputs; ++output) {
    const Real score = scores[output * stride];
    if (is_less(second, score)) second = is_less(best, score) ? best : score;
    if (is_less(best, score)) best = score;
  }
  const Real lead = plus(best, negated(second));
  return is_less(margin, real_from_bits(soft_abs(real_bits(lead))));
}

RAMET_SHARED_END

#endif
