// Objectives and metrics over queries. A query's rows lie together. For the objectives, equal
// scores keep the order of the rows. Sums within a query run in one fixed order, and so need not be
// integers.
#ifndef RAMET_MATH_RANKING_H
#define RAMET_MATH_RANKING_H

#include "math/elementary.h"
#include "math/random.h"
#include "math/split_gain.h"

RAMET_SHARED_BEGIN

typedef struct {
  double slope;
  u64 key;  // of this round's draws
  u32 truncation;
  u32 normalizes;
} RankingRule;

// A row of a query, in the place that its score gives it.
typedef struct {
  double score;
  double odds;  // exp(slope * (score - the query's best))
  double gain;
  double discount;
  float label;
  u32 row;
} Document;

typedef struct {
  double gradient;
  double hessian;
  double pull;  // the sum of the sizes of the pairs' gradients
} Lambdas;

RAMET_FUNCTION bool ranks_before(double score, u32 row, double other_score, u32 other_row) {
  return score > other_score || (score == other_score && row < other_row);
}

RAMET_FUNCTION double rank_discount(u32 rank) {
  return (RAMET_LN2_HIGH + RAMET_LN2_LOW) / portable_log((double)rank + 2);
}

RAMET_FUNCTION Document make_document(RankingRule rule, RAMET_GLOBAL const double* gains, u32 row,
                                      u32 rank, double score, double best_score, double label) {
  const Document document = {score,
                             portable_exp(rule.slope * (score - best_score)),
                             gains[(u32)label],
                             rank_discount(rank),
                             (float)label,
                             row};
  return document;
}

// LambdaRank for one document, over its pairs with the others.
RAMET_FUNCTION Lambdas lambdas_of(RankingRule rule, RAMET_GLOBAL const Document* ranked, u32 count,
                                  u32 rank, double inverse_ideal) {
  const Document own = ranked[rank];
  const bool damps = rule.normalizes != 0 && ranked[0].score != ranked[count - 1].score;
  const u32 partners = rank < rule.truncation ? count : rule.truncation;
  Lambdas sum = {0, 0, 0};
  for (u32 i = 0; i < partners; ++i) {
    const Document other = ranked[i];
    if (other.label == own.label) continue;
    const bool is_better = own.label > other.label;
    const double damping = damps ? 0.01 + fabs(own.score - other.score) : 1.0;
    // Both quotients come from one division.
    const double share = 1 / ((own.odds + other.odds) * damping);
    const double misorder = (is_better ? other.odds : own.odds) * share;
    const double change = (is_better ? own.gain - other.gain : other.gain - own.gain) *
                          fabs(own.discount - other.discount);
    const double pull = change * misorder;
    sum.gradient += is_better ? -pull : pull;
    sum.hessian += pull * ((is_better ? own.odds : other.odds) * share * damping);
    sum.pull += pull;
  }
  const double scale = rule.slope * inverse_ideal;
  const Lambdas scaled = {sum.gradient * scale, sum.hessian * scale * rule.slope, sum.pull * scale};
  return scaled;
}

RAMET_FUNCTION double query_normalizer(RankingRule rule, RAMET_GLOBAL const Lambdas* lambdas,
                                       u32 count) {
  double pull = 0;
  for (u32 i = 0; rule.normalizes != 0 && i < count; ++i) pull += lambdas[i].pull;
  return pull > 1e-9 ? portable_log(1 + pull) / ((RAMET_LN2_HIGH + RAMET_LN2_LOW) * pull) : 1.0;
}

// XE-NDCG for a whole query, into `lambdas` in the order of the rows: a softmax cross-entropy
// against jittered gains, with three terms of the series for the inverse of its hessian.
RAMET_FUNCTION void xendcg_lambdas(RankingRule rule, RAMET_GLOBAL const double* scores,
                                   RAMET_GLOBAL const double* labels, u32 count, u64 first_row,
                                   RAMET_GLOBAL Lambdas* lambdas) {
  double best = scores[0];
  for (u32 i = 1; i < count; ++i) best = larger(best, scores[i]);
  double all_odds = 0;
  double all_gains = RAMET_EPSILON;
  for (u32 i = 0; i < count; ++i) {
    lambdas[i].hessian = portable_exp(scores[i] - best);
    lambdas[i].gradient =
        (double)((u64)1 << (u32)labels[i]) - (double)(mix(rule.key, first_row + i) >> 11) * 0x1p-53;
    all_odds += lambdas[i].hessian;
    all_gains += lambdas[i].gradient;
  }
  double carried = 0;
  for (u32 order = 0; order < 3; ++order) {
    const double before = carried;
    carried = 0;
    for (u32 i = 0; i < count; ++i) {
      const double p = lambdas[i].hessian / all_odds;
      const double term =
          order == 0 ? p - lambdas[i].gradient / all_gains : p * (before - lambdas[i].pull);
      lambdas[i].gradient = count == 1 ? 0.0 : order == 0 ? term : lambdas[i].gradient + term;
      lambdas[i].pull = term / larger(1 - p, RAMET_EPSILON);
      carried += lambdas[i].pull;
      if (order == 2) lambdas[i].hessian = p * (1 - p);
    }
  }
}

// Rows of a query that rank alike.
typedef struct {
  double value;  // their score, or their label
  double gains;  // the sum of their gains, or for MAP the number of relevant ones
  u32 rows;
} Tie;

typedef struct {
  u32 cut;
  u32 wants_precision;  // MAP, not NDCG
  // If 0, rows with equal scores count as the mean over all their orders. If 1, they keep the order
  // of the data, as in LightGBM, which flatters a file that is sorted by relevance.
  u32 keeps_row_order;
} QueryRule;

RAMET_FUNCTION double gain_of(QueryRule rule, RAMET_GLOBAL const double* gains, double label) {
  return rule.wants_precision == 0 ? gains[(u32)label] : label > 0.5 ? 1.0 : 0.0;
}

// The rows with the highest of the `values` among those that rank after row `*previous`, which is
// `count` at first, and is moved on.
RAMET_FUNCTION Tie next_tie(QueryRule rule, RAMET_GLOBAL const double* values,
                            RAMET_GLOBAL const double* labels, RAMET_GLOBAL const double* gains,
                            u32 count, u32* previous) {
  const u32 last = *previous;
  Tie tie = {0, 0, 0};
  for (u32 i = 0; i < count; ++i) {
    if (last != count && !ranks_before(values[last], last, values[i], i)) continue;
    if (tie.rows == 0 || values[i] > tie.value) {
      const Tie higher = {values[i], 0, 0};
      tie = higher;
    } else if (values[i] != tie.value || rule.keeps_row_order != 0) {
      continue;
    }
    tie.gains += gain_of(rule, gains, labels[i]);
    tie.rows += 1;
    *previous = i;
  }
  return tie;
}

// The discounted gain, or the sum of the precisions at the relevant rows, down to the cut.
RAMET_FUNCTION double sum_over_ranks(QueryRule rule, RAMET_GLOBAL const double* values,
                                     RAMET_GLOBAL const double* labels, u32 count,
                                     RAMET_GLOBAL const double* gains) {
  double sum = 0;
  double hits = 0;
  u32 previous = count;
  for (u32 rank = 0; rank < rule.cut && rank < count;) {
    const Tie tie = next_tie(rule, values, labels, gains, count, &previous);
    if (tie.rows == 0) break;  // the rest are NaN
    const double mean = tie.gains / tie.rows;
    // If a row of the tie is relevant, the chance that another is.
    const double others = tie.rows == 1 ? 0.0 : (tie.gains - 1) / (tie.rows - 1);
    for (u32 i = 0; i < tie.rows && rank < rule.cut; ++i, ++rank) {
      sum += rule.wants_precision == 0 ? mean * rank_discount(rank)
                                       : mean * (hits + 1 + i * others) / (rank + 1);
    }
    hits += tie.gains;
  }
  return sum;
}

RAMET_FUNCTION double ideal_gain(u32 cut, RAMET_GLOBAL const double* labels, u32 count,
                                 RAMET_GLOBAL const double* gains) {
  const QueryRule rule = {cut, 0, 0};
  return sum_over_ranks(rule, labels, labels, count, gains);
}

// 1 for a query with nothing relevant.
RAMET_FUNCTION double query_quality(QueryRule rule, RAMET_GLOBAL const double* scores,
                                    RAMET_GLOBAL const double* labels, u32 count,
                                    RAMET_GLOBAL const double* gains) {
  double best = 0;
  if (rule.wants_precision == 0) {
    best = ideal_gain(rule.cut, labels, count, gains);
  } else {
    for (u32 i = 0; i < count; ++i) best += gain_of(rule, gains, labels[i]);
    best = smaller(best, (double)rule.cut);
  }
  return best > 0 ? sum_over_ranks(rule, scores, labels, count, gains) / best : 1.0;
}

// The mean weight of a query's rows, in single precision as LightGBM has it.
RAMET_FUNCTION double query_weight(RAMET_GLOBAL const float* weights, u32 count) {
  float sum = 0;
  for (u32 i = 0; i < count; ++i) sum = storable((double)sum + (double)weights[i]);
  return storable((double)sum / count);
}

RAMET_SHARED_END

#endif
