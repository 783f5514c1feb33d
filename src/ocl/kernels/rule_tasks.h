// The tasks that carry the rule of a formula from src/math. See tasks.h.
#ifndef RAMET_OCL_KERNELS_RULE_TASKS_H
#define RAMET_OCL_KERNELS_RULE_TASKS_H

#include "math/gradients.h"
#include "math/losses.h"
#include "math/query_order.h"
#include "math/ranked_terms.h"
#include "math/split_filter.h"
#include "ocl/kernels/tasks.h"

RAMET_SHARED_BEGIN

typedef struct {
  GradientRule rule;
  u32 first_score_output;  // among the outputs of all seats
  u32 first_pair_output;   // among those of all members of the round
  u32 target;
  u32 class_weights_at;
} GradientTask;

typedef struct {
  SearchJob job;
  SplitFilter filter;
  TreeFeatures features;
  u32 words_at;  // the SearchLists of its member
  u32 numbers_at;
  // The bits of a filter_bar(), which the job's work-groups raise for each other as they find
  // splits.
  u32 bar;
} SearchTask;

typedef struct {
  QueryRule rule;
  u32 gains_at;
  u32 scales_at;  // of the block's queries
  u32 sum_at;
} QueryTask;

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
