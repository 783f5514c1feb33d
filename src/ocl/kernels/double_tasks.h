// The tasks that hold doubles, and so only a device with fp64 gets. See tasks.h.
#ifndef RAMET_OCL_KERNELS_DOUBLE_TASKS_H
#define RAMET_OCL_KERNELS_DOUBLE_TASKS_H

#include "math/gradients.h"
#include "math/losses.h"
#include "math/ranked_terms.h"
#include "math/split_scan.h"
#include "ocl/kernels/tasks.h"

RAMET_SHARED_BEGIN

typedef struct {
  GradientRule rule;
  u32 first_score_output;  // among the outputs of all seats
  u32 class_weights_at;
} GradientTask;

// With the SearchLists of its member.
typedef struct {
  SearchJob job;
  u32 words_at;
  u32 numbers_at;
} SearchTask;

typedef struct {
  LossRule rule;
  RowRange rows;
  u64 first_score;
  u32 sum_at;
  u32 unused;
} LossTask;

typedef struct {
  RankedRule rule;
  RowRange rows;
  u64 first_score;
  u32 first_sorted;  // in the buffers that the sort goes back and forth between
  u32 direction_at;
  u32 sum_at;
  u32 weights_at;
} AucTask;

RAMET_SHARED_END

#endif
