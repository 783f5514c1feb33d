// Link functions: from raw scores to predictions.
#ifndef RAMET_MATH_LINK_H
#define RAMET_MATH_LINK_H

#include "math/elementary.h"

RAMET_SHARED_BEGIN

enum { kIdentityLink, kLogisticLink, kSoftmaxLink, kExpLink, kSoftplusLink, kSquareLink };

typedef struct {
  double slope;  // of the logistic link
  double scale;  // on the scores: a random forest averages its trees
  u32 kind;
  u32 outputs;
} Link;

// The scores of one row, `stride` apart.
typedef struct {
  RAMET_GLOBAL const double* first;
  u64 stride;
} RowScores;

RAMET_FUNCTION double score_at(RowScores scores, u32 output) {
  return scores.first[output * scores.stride];
}

RAMET_FUNCTION double softplus(double x) {
  return larger(x, 0.0) + portable_log(1 + portable_exp(-fabs(x)));
}

// What the softmax of a row's scores has in common.
typedef struct {
  double highest;
  double total;
} SoftmaxBase;

RAMET_FUNCTION double softmax_term(double score, double highest) {
  return portable_exp(score - highest);
}

RAMET_FUNCTION SoftmaxBase softmax_base(Link link, RowScores scores) {
  SoftmaxBase base = {score_at(scores, 0), 0};
  if (link.kind != kSoftmaxLink) return base;
  for (u32 k = 1; k < link.outputs; ++k) base.highest = larger(base.highest, score_at(scores, k));
  for (u32 k = 0; k < link.outputs; ++k)
    base.total += softmax_term(score_at(scores, k) * link.scale, base.highest * link.scale);
  return base;
}

RAMET_FUNCTION double apply_link(Link link, SoftmaxBase base, double raw_score) {
  const double score = raw_score * link.scale;
  switch (link.kind) {
    case kLogisticLink: return logistic(link.slope * score);
    case kSoftmaxLink: return softmax_term(score, base.highest * link.scale) / base.total;
    case kExpLink: return portable_exp(score);
    case kSoftplusLink: return softplus(score);
    case kSquareLink: return score * fabs(score);
    default: return score;
  }
}

// Turns the adjacent scores of one row into its predictions.
RAMET_FUNCTION void link_row(Link link, RAMET_GLOBAL double* scores) {
  const RowScores row = {scores, 1};
  const SoftmaxBase base = softmax_base(link, row);
  for (u32 k = 0; k < link.outputs; ++k) scores[k] = apply_link(link, base, scores[k]);
}

RAMET_SHARED_END

#endif
