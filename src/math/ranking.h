// The objectives over queries. A query's rows lie together. Sums within a query run in one fixed
// order, and so need not be integers.
#ifndef RAMET_MATH_RANKING_H
#define RAMET_MATH_RANKING_H

#include "math/query_order.h"
#include "math/random.h"
#include "math/split_gain.h"

RAMET_SHARED_BEGIN

typedef struct {
  Real slope;
  u64 key;  // of this round's draws
  u32 truncation;
  u32 normalizes;
} RankingRule;

// A row of a query, in the place that its score gives it.
typedef struct {
  float lag;   // behind the query's best score
  float odds;  // exp(-slope * lag)
  float gain;
  float discount;
  u32 label;
  u32 row;
} Document;

typedef struct {
  Real gradient;
  Real hessian;
  Real pull;  // the sum of the sizes of the pairs' gradients
} Lambdas;

RAMET_FUNCTION Document make_document(RankingRule rule, RAMET_GLOBAL const Real* gains, u32 row,
                                      u32 rank, Real score, Real best_score, Real label) {
  const float lag = storable(minus(best_score, score));
  const u32 grade = (u32)whole_part(label);
  const Document document = {lag,
                             decay(flushed(-storable(rule.slope) * lag)),
                             storable(gains[grade]),
                             storable(rank_discount(rank)),
                             grade,
                             row};
  return document;
}

// LambdaRank for one document, over its pairs with the others.
RAMET_FUNCTION Lambdas lambdas_of(RankingRule rule, RAMET_GLOBAL const Document* ranked, u32 count,
                                  u32 rank, Real inverse_ideal) {
  const Document own = ranked[rank];
  const bool damps = rule.normalizes != 0 && ranked[count - 1].lag != 0;
  const u32 partners = rank < rule.truncation ? count : rule.truncation;
  float pull_up = 0;
  float pull_down = 0;
  float hessian = 0;
  for (u32 i = 0; i < partners; ++i) {
    const Document other = ranked[i];
    if (other.label == own.label) continue;
    const bool is_better = own.label > other.label;
    const float distance = size_of(own.lag - other.lag);
    const float damping = damps ? reciprocal(0.01F + (distance < 1e9F ? distance : 1e9F)) : 1.0F;
    const float share = reciprocal(own.odds + other.odds);
    const float misorder = (is_better ? other.odds : own.odds) * share;
    const float order = (is_better ? own.odds : other.odds) * share;
    const float change = flushed((is_better ? own.gain - other.gain : other.gain - own.gain) *
                                 size_of(own.discount - other.discount));
    const float pull = flushed(flushed(change * misorder) * damping);
    pull_up += is_better ? pull : 0.0F;
    pull_down += is_better ? 0.0F : pull;
    hessian += flushed(pull * order);
  }
  const Real scale = times(rule.slope, inverse_ideal);
  const Lambdas scaled = {times(real(flushed(pull_down - pull_up)), scale),
                          times(times(real(flushed(hessian)), scale), rule.slope),
                          times(real(flushed(pull_down + pull_up)), scale)};
  return scaled;
}

RAMET_FUNCTION Real query_normalizer(RankingRule rule, RAMET_GLOBAL const Lambdas* lambdas,
                                     u32 count) {
  Real pull = real_zero();
  for (u32 i = 0; rule.normalizes != 0 && i < count; ++i) pull = plus(pull, lambdas[i].pull);
  if (!is_less(real(1e-9F), pull)) return real(1);
  return over(portable_log(plus(real(1), pull)), times(RAMET_LN2, pull));
}

RAMET_FUNCTION GradientPair pair_of_lambdas(Lambdas lambdas, Real normalizer, float weight) {
  return weighted_pair(
      gradient_pair(times(lambdas.gradient, normalizer), times(lambdas.hessian, normalizer)),
      weight);
}

// XE-NDCG for a whole query, into `lambdas` in the order of the rows: a softmax cross-entropy
// against jittered gains, with three terms of the series for the inverse of its hessian.
RAMET_FUNCTION void xendcg_lambdas(RankingRule rule, RAMET_GLOBAL const Real* scores,
                                   RAMET_GLOBAL const Real* labels, u32 count, u64 first_row,
                                   RAMET_GLOBAL Lambdas* lambdas) {
  Real best = scores[0];
  for (u32 i = 1; i < count; ++i) best = larger(best, scores[i]);
  Real all_odds = real_zero();
  Real all_gains = RAMET_EPSILON;
  // Until the last pass, `hessian` holds a row's odds.
  for (u32 i = 0; i < count; ++i) {
    const Real odds = rough_exp(minus(scores[i], best));
    const Real jitter =
        times(real_of_integer((i64)(mix(rule.key, first_row + i) >> 11)), real(0x1p-53F));
    const Real gain = minus(power_of_two((i32)whole_part(labels[i])), jitter);
    const Lambdas start = {gain, odds, real_zero()};
    lambdas[i] = start;
    all_odds = plus(all_odds, odds);
    all_gains = plus(all_gains, gain);
  }
  const Real per_odds = over(real(1), all_odds);
  const Real per_gain = over(real(1), all_gains);
  Real carried = real_zero();
  for (u32 pass = 0; pass < 3; ++pass) {
    const Real before = carried;
    carried = real_zero();
    for (u32 i = 0; i < count; ++i) {
      Lambdas own = lambdas[i];
      const Real p = times(own.hessian, per_odds);
      const Real term =
          pass == 0 ? minus(p, times(own.gradient, per_gain)) : times(p, minus(before, own.pull));
      own.gradient = count == 1 ? real_zero() : pass == 0 ? term : plus(own.gradient, term);
      if (pass == 2) {
        own.hessian = times(p, one_minus(p));
      } else {
        own.pull = over(term, larger(one_minus(p), RAMET_EPSILON));
        carried = plus(carried, own.pull);
      }
      lambdas[i] = own;
    }
  }
}

RAMET_SHARED_END
#endif
