// What predictors make of a row's values, so that a node's test is one comparison of bytes.
//
// A block has the cells of 256 rows, which are its lanes. Each rule fills an array in it:
//
//   value cell   8 bytes   the double itself, for linear leaves
//   code cell    4 bytes   a category
//   rank cell    1 byte    how many of some 255 thresholds lie below the value, less 128
//
// Nodes that treat missing values alike share rank cells, and a missing value gets the lowest or
// the highest rank. So no test needs a case for it.
#ifndef RAMET_MATH_CELLS_H
#define RAMET_MATH_CELLS_H

#include "math/real.h"

RAMET_SHARED_BEGIN

// A kernel may have its block in local memory.
#ifndef RAMET_CELLS
#define RAMET_CELLS RAMET_GLOBAL
#endif

enum { kLanes = 256, kLowestRank = -128, kHighestRank = 127 };
// Each is its size.
enum { kRankCell = 1, kCodeCell = 4, kValueCell = 8 };

#define RAMET_NO_CODE 0xffffffffU
// A test is the place of a rank cell with the highest rank that goes left in its low byte, or this
// bit with the start of a set: the place of a code cell, a number of words, and their bitset.
#define RAMET_SET_TEST 0x80000000U

typedef struct {
  u32 kind;
  u32 place;  // of its array in the block
  // The thresholds' keys, as a full binary tree in which entry i has the children 2i and 2i + 1.
  u32 first_key;
  u32 levels;
  i32 nan_rank;
  i32 zero_rank;
} CellRule;

// Truncated, as category_goes_left reads it.
RAMET_FUNCTION u32 code_of_bits(u64 bits) {
  if (soft_abs(bits) >> 52 < 1023) return 0;
  if (bits >> 52 >= 1023 + 31) return RAMET_NO_CODE;
  return (u32)((bits << 11 | RAMET_SIGN_BIT) >> (1086 - (bits >> 52)));
}

RAMET_FUNCTION i32 rank_of_bits(CellRule rule, RAMET_GLOBAL const u64* keys, u64 bits) {
  const u64 key = soft_key(bits);
  u32 at = 1;
  for (u32 level = 0; level < rule.levels; ++level)
    at = 2 * at + (keys[rule.first_key + at] < key ? 1 : 0);
  if (soft_is_nan(bits)) return rule.nan_rank;
  return bits == 0 ? rule.zero_rank : (i32)(at - (1U << rule.levels)) + kLowestRank;
}

RAMET_FUNCTION void store_cell(CellRule rule, RAMET_GLOBAL const u64* keys, u64 value_bits,
                               RAMET_GLOBAL u8* block, u32 lane) {
  const u64 bits = flush_tiny_bits(value_bits);
  if (rule.kind == kRankCell) {
    block[rule.place + lane] = (u8)rank_of_bits(rule, keys, bits);
  } else if (rule.kind == kCodeCell) {
    ((RAMET_GLOBAL u32*)(block + rule.place))[lane] = code_of_bits(bits);
  } else {
    ((RAMET_GLOBAL u64*)(block + rule.place))[lane] = bits;
  }
}

RAMET_FUNCTION u32 place_of_test(u32 test) { return test & ~255U; }
RAMET_FUNCTION i8 rank_of_test(u32 test) { return (i8)test; }

// 1 if the lane goes right, else 0. A constant `has_sets` spares other models the check.
RAMET_FUNCTION u32 side_of(u32 test, bool has_sets, RAMET_GLOBAL const u32* sets,
                           RAMET_CELLS const u8* block, size_t lane) {
  if (!has_sets || test < RAMET_SET_TEST)
    return (i8)block[place_of_test(test) + lane] > rank_of_test(test) ? 1 : 0;
  RAMET_GLOBAL const u32* set = sets + (test - RAMET_SET_TEST);
  return has_bit(set + 2, set[1], ((RAMET_CELLS const u32*)(block + set[0]))[lane]) ? 0 : 1;
}

RAMET_SHARED_END

#endif
