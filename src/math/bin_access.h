// How to read a feature's bin out of a binned dataset, and which way a split sends it.
#ifndef RAMET_MATH_BIN_ACCESS_H
#define RAMET_MATH_BIN_ACCESS_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

enum { kNoBin = -1, kSparseBits = 0 };

// The word that a device loads bins in: four one-byte columns, the first in the lowest bits. It can
// also hold two columns of 16 bits, or eight of 4.
typedef struct {
  u32 columns;
} Feature4;

// Where a feature is stored. A feature with a column to itself stores its bin. A bundled or sparse
// one leaves out its `implied_bin` and stores the others as consecutive values from `first_value`:
//
//   bin            0  1  2  3      implied_bin = 1
//   stored value   7  -  8  9      first_value = 7; any other value means bin 1
typedef struct {
  u32 bits;        // 4, 8, 16 or kSparseBits
  u32 bit_offset;  // within a row's record
  u32 first_value;
  u32 bins;
  i32 implied_bin;
} FeaturePlace;

// The position of a bin among those that are stored.
RAMET_FUNCTION u32 stored_index(i32 implied_bin, u32 bin) {
  return implied_bin != kNoBin && bin > (u32)implied_bin ? bin - 1 : bin;
}

RAMET_FUNCTION u32 bin_of_value(FeaturePlace place, u32 value) {
  if (place.implied_bin == kNoBin) return value;
  const u32 index = value - place.first_value;
  if (index >= place.bins - 1) return (u32)place.implied_bin;
  return index >= (u32)place.implied_bin ? index + 1 : index;
}

// Rows of bins. Byte j of row r is at r * row_step + j * byte_step, which covers both the records
// and their transpose. A row's sparse values are sorted.
typedef struct {
  RAMET_GLOBAL const u8* dense;
  u64 row_step;
  u64 byte_step;
  RAMET_GLOBAL const u64* sparse_starts;
  RAMET_GLOBAL const u32* sparse_values;
} BinRows;

// Where row 0 has a dense feature.
RAMET_FUNCTION RAMET_GLOBAL const u8* first_byte_of(BinRows rows, FeaturePlace place) {
  return rows.dense + (place.bit_offset >> 3) * rows.byte_step;
}

RAMET_FUNCTION u32 value_in_byte(FeaturePlace place, u32 byte) {
  return byte >> (place.bit_offset & 7) & ((1U << place.bits) - 1);
}

RAMET_FUNCTION u32 read_dense_value(BinRows rows, FeaturePlace place, u32 row) {
  RAMET_GLOBAL const u8* at = first_byte_of(rows, place) + row * rows.row_step;
  return place.bits == 16 ? at[0] | (u32)at[rows.byte_step] << 8 : value_in_byte(place, at[0]);
}

// For a sparse feature: the row's first value that is not below the feature's own.
RAMET_FUNCTION u32 read_value(BinRows rows, FeaturePlace place, u32 row) {
  if (place.bits != kSparseBits) return read_dense_value(rows, place, row);
  const u64 end = rows.sparse_starts[row + 1];
  u64 low = rows.sparse_starts[row];
  for (u64 high = end; low < high;) {
    const u64 middle = (low + high) >> 1;
    if (rows.sparse_values[middle] < place.first_value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == end ? 0xffffffffU : rows.sparse_values[low];
}

RAMET_FUNCTION u32 read_bin(BinRows rows, FeaturePlace place, u32 row) {
  return bin_of_value(place, read_value(rows, place, row));
}

enum { kNoBitset = -1 };

// A split: a threshold with a way for missing values, or a bitset of the bins that go left.
typedef struct {
  FeaturePlace place;
  u32 threshold;
  i32 missing_bin;
  u32 missing_left;
  i32 bitset;  // where it starts in the words that come with the rule
} SplitRule;

RAMET_FUNCTION bool goes_left(SplitRule rule, RAMET_GLOBAL const u32* bitsets, u32 bin) {
  if (rule.bitset != kNoBitset) return (bitsets[rule.bitset + (bin >> 5)] >> (bin & 31) & 1) != 0;
  return (i32)bin == rule.missing_bin ? rule.missing_left != 0 : bin <= rule.threshold;
}

// Whether a feature's value lies in one byte of a record.
RAMET_FUNCTION bool fits_byte(FeaturePlace place) { return place.bits == 4 || place.bits == 8; }

// For such a feature, so that a table of 256 answers can stand for the rule.
RAMET_FUNCTION bool byte_goes_left(SplitRule rule, RAMET_GLOBAL const u32* bitsets, u32 byte) {
  const u32 bin = bin_of_value(rule.place, value_in_byte(rule.place, byte));
  return bin < rule.place.bins && goes_left(rule, bitsets, bin);
}

RAMET_SHARED_END

#endif
