// The metrics that order all rows by score: AUC, average precision and AUC-mu.
//
// Rows are sorted by key, each with the running weights of the positives and negatives up to it.
// Those are integers, so it does not matter how equal keys were ordered.
#ifndef RAMET_MATH_RANKED_TERMS_H
#define RAMET_MATH_RANKED_TERMS_H

#include "math/link.h"
#include "math/ordered_key.h"

RAMET_SHARED_BEGIN

enum { kBinaryLabels = -1 };

typedef struct {
  double weight_scale;  // a power of two that makes the weights integers
  // kBinaryLabels, or a pair of classes, told apart along a direction in the space of scores.
  i32 positive_class;
  i32 negative_class;
  u32 outputs;
  u32 wants_precision;
} RankedRule;

typedef struct {
  u64 key;
  i64 positives;
  i64 negatives;
} RankedRow;

RAMET_FUNCTION RankedRow ranked_row(RankedRule rule, RAMET_GLOBAL const double* direction,
                                    RowScores scores, double label, double weight) {
  const i64 whole = (i64)(weight * rule.weight_scale);
  RankedRow row = {ordered_key(score_at(scores, 0)), label > 0 ? whole : 0, label > 0 ? 0 : whole};
  if (rule.positive_class == kBinaryLabels) return row;
  double distance = 0;
  for (u32 k = 0; k < rule.outputs; ++k) distance += direction[k] * score_at(scores, k);
  row.key = ordered_key(distance);
  row.positives = label == (double)rule.positive_class ? whole : 0;
  row.negatives = label == (double)rule.negative_class ? whole : 0;
  return row;
}

// How many of `count` sorted rows have a key below `key`, or with `or_equal` not above it.
RAMET_FUNCTION u32 rows_below(RAMET_GLOBAL const RankedRow* sorted, u32 count, u64 key,
                              bool or_equal) {
  u32 low = 0;
  for (u32 high = count; low < high;) {
    const u32 middle = low + (high - low) / 2;
    if (sorted[middle].key < key || (or_equal && sorted[middle].key == key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The running weights of the first `count` sorted rows.
RAMET_FUNCTION RankedRow weights_of_first(RAMET_GLOBAL const RankedRow* sorted, u32 count) {
  const RankedRow none = {0, 0, 0};
  return count == 0 ? none : sorted[count - 1];
}

// The term of the run of equal keys that ends at `index`, or 0 if none does. For AUC it is the
// weight of the pairs that the run's positives win, ties counting half. For average precision it is
// their weight times the precision down to them.
RAMET_FUNCTION double ranked_term(RankedRule rule, RAMET_GLOBAL const RankedRow* sorted, u32 count,
                                  u32 index) {
  const RankedRow through = sorted[index];
  if (index + 1 < count && sorted[index + 1].key == through.key) return 0;
  const bool tied = index > 0 && sorted[index - 1].key == through.key;
  const RankedRow below =
      weights_of_first(sorted, tied ? rows_below(sorted, index, through.key, false) : index);
  const double positives = (double)(through.positives - below.positives);
  if (positives == 0) return 0;
  if (rule.wants_precision == 0)
    return positives * (double)(below.negatives + through.negatives) / 2;
  const RankedRow all = sorted[count - 1];
  const i64 hits = all.positives - below.positives;
  return positives * (double)hits / (double)(hits + all.negatives - below.negatives);
}

RAMET_SHARED_END

#endif
