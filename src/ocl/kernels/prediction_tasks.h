// What the host passes to the kernels of prediction and hashing.
#ifndef RAMET_OCL_KERNELS_PREDICTION_TASKS_H
#define RAMET_OCL_KERNELS_PREDICTION_TASKS_H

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

// A feature that the trees use.
typedef struct {
  u32 first_rule;
  u32 end_rule;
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

#define RAMET_NO_ROW 0xffffffffU

RAMET_SHARED_END

#endif
