// Objectives and metrics over queries. A query's rows lie together, and within it equal scores keep
// the order of the rows. Sums within a query run in one fixed order, and so need not be integers.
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
                                      u32 rank, double score, double best_score, float label) {
  const Document document = {score,
                             portable_exp(rule.slope * (score - best_score)),
                             gains[(u32)label],
                             rank_discount(rank),
                             label,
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
                                   RAMET_GLOBAL const float* labels, u32 count, u64 first_row,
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

// The row that ranks next after `previous` by score, or by label if there are no scores. Pass
// `count` as `previous` for the first.
RAMET_FUNCTION u32 next_in_rank(RAMET_GLOBAL const double* scores, RAMET_GLOBAL const float* labels,
                                bool by_label, u32 count, u32 previous) {
  const double last = previous == count ? 0.0
                      : by_label        ? (double)labels[previous]
                                        : scores[previous];
  u32 found = count;
  double found_value = 0;
  for (u32 i = 0; i < count; ++i) {
    const double value = by_label ? (double)labels[i] : scores[i];
    if (previous != count && !ranks_before(last, previous, value, i)) continue;
    if (found == count || value > found_value) {
      found = i;
      found_value = value;
    }
  }
  return found == count ? previous : found;
}

RAMET_FUNCTION double discounted_gain(RAMET_GLOBAL const double* scores,
                                      RAMET_GLOBAL const float* labels, bool ideal, u32 count,
                                      u32 cut, RAMET_GLOBAL const double* gains) {
  double sum = 0;
  for (u32 rank = 0, row = count; rank < cut && rank < count; ++rank) {
    row = next_in_rank(scores, labels, ideal, count, row);
    sum += gains[(u32)labels[row]] * rank_discount(rank);
  }
  return sum;
}

typedef struct {
  u32 cut;
  u32 wants_precision;  // MAP, not NDCG
} QueryRule;

// 1 for a query with nothing relevant.
RAMET_FUNCTION double query_quality(QueryRule rule, RAMET_GLOBAL const double* scores,
                                    RAMET_GLOBAL const float* labels, u32 count,
                                    RAMET_GLOBAL const double* gains) {
  if (rule.wants_precision == 0) {
    const double ideal = discounted_gain(scores, labels, true, count, rule.cut, gains);
    return ideal > 0 ? discounted_gain(scores, labels, false, count, rule.cut, gains) / ideal : 1.0;
  }
  u32 relevant = 0;
  for (u32 i = 0; i < count; ++i) relevant += labels[i] > 0.5F ? 1 : 0;
  double hits = 0;
  double sum = 0;
  for (u32 rank = 0, row = count; rank < rule.cut && rank < count; ++rank) {
    row = next_in_rank(scores, labels, false, count, row);
    if (labels[row] <= 0.5F) continue;
    hits += 1;
    sum += hits / (rank + 1);
  }
  return relevant == 0 ? 1.0 : sum / (relevant < rule.cut ? relevant : rule.cut);
}

// The mean weight of a query's rows, in single precision as LightGBM has it.
RAMET_FUNCTION double query_weight(RAMET_GLOBAL const float* weights, u32 count) {
  float sum = 0;
  for (u32 i = 0; i < count; ++i) sum = storable((double)sum + (double)weights[i]);
  return storable((double)sum / count);
}

RAMET_SHARED_END

#endif
