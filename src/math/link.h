// Link functions: from raw scores to predictions.
#ifndef RAMET_MATH_LINK_H
#define RAMET_MATH_LINK_H

#include "math/elementary.h"

RAMET_SHARED_BEGIN

enum { kIdentityLink, kLogisticLink, kSoftmaxLink, kExpLink, kSoftplusLink, kSquareLink };

typedef struct {
  Real slope;  // of the logistic link
  Real scale;  // on the scores: a random forest averages its trees
  u32 kind;
  u32 outputs;
  // Each run of this many outputs are quantiles of one target. They are sorted, so they never
  // cross.
  u32 quantiles;
  // Whether the three outputs are a point, with the distances to its bounds before and after it.
  u32 is_interval;
} Link;

RAMET_FUNCTION Link identity_link(u32 outputs) {
  const Link link = {real(1), real(1), kIdentityLink, outputs, 1, 0};
  return link;
}

// The scores of one row, `stride` apart.
typedef struct {
  RAMET_GLOBAL const Real* first;
  u64 stride;
} RowScores;

RAMET_FUNCTION Real score_at(RowScores scores, u32 output) {
  return scores.first[output * scores.stride];
}

// The score that an output's prediction follows from: its own, unless quantiles cross.
RAMET_FUNCTION Real sorted_score(Link link, RowScores scores, u32 output) {
  if (link.quantiles == 1) return score_at(scores, output);
  const u32 first = output - output % link.quantiles;
  Real found = score_at(scores, output);
  for (u32 k = first; k < first + link.quantiles; ++k) {
    u32 place = first;
    for (u32 other = first; other < first + link.quantiles; ++other) {
      const Real a = score_at(scores, other);
      const Real b = score_at(scores, k);
      if (is_less(a, b) || (other < k && is_equal(a, b))) ++place;
    }
    if (place == output) found = score_at(scores, k);
  }
  return found;
}

RAMET_FUNCTION Real softplus(Real x) {
  return plus(larger(x, real_zero()),
              portable_log(plus(real(1), portable_exp(negated(absolute(x))))));
}

// What the softmax of a row's scores has in common.
typedef struct {
  Real highest;
  Real total;
} SoftmaxBase;

RAMET_FUNCTION Real softmax_term(Link link, Real raw_score, Real highest) {
  return portable_exp(minus(times(raw_score, link.scale), times(highest, link.scale)));
}

RAMET_FUNCTION SoftmaxBase softmax_base(Link link, RowScores scores) {
  SoftmaxBase base = {score_at(scores, 0), real_zero()};
  if (link.kind != kSoftmaxLink) return base;
  for (u32 k = 1; k < link.outputs; ++k) base.highest = larger(base.highest, score_at(scores, k));
  for (u32 k = 0; k < link.outputs; ++k)
    base.total = plus(base.total, softmax_term(link, score_at(scores, k), base.highest));
  return base;
}

RAMET_FUNCTION Real apply_link(Link link, SoftmaxBase base, Real raw_score) {
  const Real score = times(raw_score, link.scale);
  switch (link.kind) {
    case kLogisticLink: return logistic(times(link.slope, score));
    case kSoftmaxLink: return over(softmax_term(link, raw_score, base.highest), base.total);
    case kExpLink: return portable_exp(score);
    case kSoftplusLink: return softplus(score);
    case kSquareLink: return times(score, absolute(score));
    default: return score;
  }
}

// The bounds never pass the point, nor zero if no label can.
RAMET_FUNCTION void link_interval(Link link, SoftmaxBase base, RAMET_GLOBAL Real* scores) {
  const Real point = apply_link(link, base, scores[1]);
  const Real lower = plus(point, smaller(times(scores[0], link.scale), real_zero()));
  scores[0] = link.kind == kExpLink ? larger(lower, real_zero()) : lower;
  scores[1] = point;
  scores[2] = plus(point, larger(times(scores[2], link.scale), real_zero()));
}

// Turns the adjacent scores of one row into its predictions.
RAMET_FUNCTION void link_row(Link link, RAMET_GLOBAL Real* scores) {
  const RowScores row = {scores, 1};
  const SoftmaxBase base = softmax_base(link, row);
  if (link.is_interval != 0) {
    link_interval(link, base, scores);
    return;
  }
  for (u32 k = 1; link.quantiles > 1 && k < link.outputs; ++k) {
    const Real score = scores[k];
    u32 place = k;
    for (; place % link.quantiles > 0 && is_less(score, scores[place - 1]); --place)
      scores[place] = scores[place - 1];
    scores[place] = score;
  }
  for (u32 k = 0; k < link.outputs; ++k) scores[k] = apply_link(link, base, scores[k]);
}

RAMET_FUNCTION bool changes_scores(Link link) {
  return link.kind != kIdentityLink || !is_equal(link.scale, real(1)) || link.quantiles > 1 ||
         link.is_interval != 0;
}

RAMET_SHARED_END

#endif
