// What the host passes to the kernels that read a caller's columns: prediction, hashing, binning.
#ifndef RAMET_OCL_KERNELS_COLUMN_TASKS_H
#define RAMET_OCL_KERNELS_COLUMN_TASKS_H

#include "math/column.h"

RAMET_SHARED_BEGIN

// How a column lies in its buffers, from the first row of a launch on.
typedef struct {
  i64 offset;
  i64 stride;
  u64 first_bit;
  i64 bytes_offset;
  u64 least_bytes;  // the range of the text's offsets
  u64 most_bytes;
  u32 type;
  u32 padding;
} ColumnShape;

// How a column's values become those of a feature.
typedef struct {
  ColumnShape shape;
  u32 first_entry;  // of its dictionary of numbers
  u32 end_entry;
  u32 has_dictionary;
  u32 is_hashed;
} FeatureTask;

// In order of key.
typedef struct {
  u64 key;
  u64 code_bits;
} DictionaryEntry;

typedef struct {
  Real stop_margin;
  u32 outputs;
  u32 first_round;
  u32 end_round;
  u32 checks_margin;  // of each row, before these rounds
  u32 block_bytes;
  u32 width;  // of a row's results
} WalkTask;

// Categories are counted on the device if they are whole numbers from -1 on, in these slots.
enum { kMissingSlot, kOtherSlot, kMinusOneSlot, kCountedSlots = 1 << 18 };

// A sort takes this many keys for each work-item. It is odd, to spread them over the banks.
enum { kSortedPerItem = 7, kSortDigitBits = 8, kSortDigits = 1 << kSortDigitBits };

// How a feature's values become bins. Its keys are the ordered keys of a numeric feature's bounds,
// or category << 16 | bin for each category.
typedef struct {
  // Values outside these keys widen the feature's range.
  u64 lowest;
  u64 highest;
  u32 first_key;
  u32 keys;
  u32 is_categorical;
  u32 nan_bin;
  u32 bit_in_tile;
  u32 feature;
} BinTask;

// The tasks whose bins lie in one tile of a record.
typedef struct {
  u32 first_task;
  u32 end_task;
  u32 tile;
  u32 keeps_tile;  // whether an earlier launch has written other bins of it
} TileTask;

typedef struct {
  u64 key;
  u32 feature;
  u32 row;
} Outlier;

#define RAMET_NO_ROW 0xffffffffU

RAMET_SHARED_END

#endif
