// The order of a query's rows, and the metrics that follow from it: NDCG and MAP.
#ifndef RAMET_MATH_QUERY_ORDER_H
#define RAMET_MATH_QUERY_ORDER_H

#include "math/elementary.h"

RAMET_SHARED_BEGIN

// By the ordered keys of two scores. Equal scores keep the order of the rows.
RAMET_FUNCTION bool ranks_before(u64 key, u32 row, u64 other_key, u32 other_row) {
  return key > other_key || (key == other_key && row < other_row);
}

RAMET_FUNCTION Real rank_discount(u32 rank) {
  return over(RAMET_LN2, portable_log(real_of_integer(rank + 2)));
}

typedef struct {
  u32 cut;
  u32 wants_precision;  // MAP, not NDCG
  // If 0, rows with equal scores count as the mean over all their orders. If 1, they keep the order
  // of the data, as in LightGBM, which flatters a file that is sorted by relevance.
  u32 keeps_row_order;
} QueryRule;

// One query. `order` lists its rows by falling score, at least down to the cut and the rows that
// tie with the last one there.
typedef struct {
  RAMET_GLOBAL const Real* scores;
  RAMET_GLOBAL const Real* labels;
  RAMET_GLOBAL const u32* order;
  u32 rows;
} OrderedQuery;

RAMET_FUNCTION Real gain_of(QueryRule rule, RAMET_GLOBAL const Real* gains, Real label) {
  if (rule.wants_precision == 0) return gains[whole_part(label)];
  return real(is_less(real(0.5F), label) ? 1 : 0);
}

// The discounted gain, or the sum of the precisions at the relevant rows, down to the cut.
RAMET_FUNCTION Real sum_over_ranks(QueryRule rule, OrderedQuery query,
                                   RAMET_GLOBAL const Real* gains) {
  Real sum = real_zero();
  Real hits = real_zero();
  for (u32 first = 0, end = 0; first < rule.cut && first < query.rows; first = end) {
    // The rows from `first` to `end` tie.
    const u64 key = ordered_key(query.scores[query.order[first]]);
    Real tied_gains = real_zero();
    do {
      tied_gains = plus(tied_gains, gain_of(rule, gains, query.labels[query.order[end]]));
    } while (++end < query.rows && rule.keeps_row_order == 0 &&
             ordered_key(query.scores[query.order[end]]) == key);
    const Real mean = over(tied_gains, real_of_integer(end - first));
    // If a row of the tie is relevant, the chance that another is.
    const Real others = end - first == 1
                            ? real_zero()
                            : over(minus(tied_gains, real(1)), real_of_integer(end - first - 1));
    for (u32 rank = first; rank < end && rank < rule.cut; ++rank) {
      const Real found = plus(plus(hits, real(1)), times(real_of_integer(rank - first), others));
      sum = plus(sum, rule.wants_precision == 0
                          ? times(mean, rank_discount(rank))
                          : over(times(mean, found), real_of_integer(rank + 1)));
    }
    hits = plus(hits, tied_gains);
  }
  return sum;
}

// What is fixed about a query's term in a metric.
typedef struct {
  Real best_sum;  // over ranks, if its rows were in the best order
  Real weight;
} QueryScale;

// A query with nothing relevant counts as perfect.
RAMET_FUNCTION Real weighted_quality(QueryRule rule, OrderedQuery query,
                                     RAMET_GLOBAL const Real* gains, QueryScale scale) {
  if (!is_positive(scale.best_sum)) return scale.weight;
  return times(over(sum_over_ranks(rule, query, gains), scale.best_sum), scale.weight);
}

RAMET_SHARED_END
#endif
