// The metrics that order all rows by score: AUC, average precision and AUC-mu.
//
// Rows are sorted by key, each with the running weights of the positives and negatives up to it.
// Those are integers, so it does not matter how equal keys were ordered.
#ifndef RAMET_MATH_RANKED_TERMS_H
#define RAMET_MATH_RANKED_TERMS_H

#include "math/link.h"

RAMET_SHARED_BEGIN

enum { kBinaryLabels = -1 };

typedef struct {
  Real weight_scale;  // a power of two that makes the weights integers
  // kBinaryLabels, or a pair of classes, told apart along a direction in the space of scores.
  i32 positive_class;
  i32 negative_class;
  u32 outputs;
  u32 wants_precision;
  // With binary labels: which score is judged by which labels.
  u32 output;
  u32 target;
} RankedRule;

typedef struct {
  u64 key;
  i64 positives;
  i64 negatives;
} RankedRow;

RAMET_FUNCTION RankedRow ranked_row(RankedRule rule, RAMET_GLOBAL const Real* direction,
                                    RowScores scores, Real label, Real weight) {
  const i64 whole = is_nan(label) ? 0 : whole_part(times(weight, rule.weight_scale));
  RankedRow row = {ordered_key(score_at(scores, rule.output)), is_positive(label) ? whole : 0,
                   is_positive(label) ? 0 : whole};
  if (rule.positive_class == kBinaryLabels) return row;
  Real distance = real_zero();
  for (u32 k = 0; k < rule.outputs; ++k)
    distance = plus(distance, times(direction[k], score_at(scores, k)));
  row.key = ordered_key(distance);
  row.positives = whole_part(label) == rule.positive_class ? whole : 0;
  row.negatives = whole_part(label) == rule.negative_class ? whole : 0;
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
RAMET_FUNCTION Real ranked_term(RankedRule rule, RAMET_GLOBAL const RankedRow* sorted, u32 count,
                                u32 index) {
  const RankedRow through = sorted[index];
  if (index + 1 < count && sorted[index + 1].key == through.key) return real_zero();
  const bool tied = index > 0 && sorted[index - 1].key == through.key;
  const RankedRow below =
      weights_of_first(sorted, tied ? rows_below(sorted, index, through.key, false) : index);
  if (through.positives == below.positives) return real_zero();
  const Real positives = real_of_integer(through.positives - below.positives);
  if (rule.wants_precision == 0)
    return halved(times(positives, real_of_integer(below.negatives + through.negatives)));
  const RankedRow all = sorted[count - 1];
  const i64 hits = all.positives - below.positives;
  return over(times(positives, real_of_integer(hits)),
              real_of_integer(hits + all.negatives - below.negatives));
}

RAMET_SHARED_END

#endif
