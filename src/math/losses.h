// The terms of the metrics that are sums over rows. Floors and scales are LightGBM's.
#ifndef RAMET_MATH_LOSSES_H
#define RAMET_MATH_LOSSES_H

#include "math/gradients.h"
#include "math/split_gain.h"

RAMET_SHARED_BEGIN

enum {
  kSquaredLoss,
  kAbsoluteLoss,
  kQuantileLoss,
  kPercentageLoss,
  kHuberLoss,
  kFairLoss,
  kPoissonLoss,
  kGammaLoss,
  kGammaDeviance,
  kTweedieLoss,
  kBinaryLogLoss,
  kBinaryError,
  kMultiLogLoss,
  kMultiError,
  kCrossEntropy,
  kIntensityLoss,
  kDivergence
};

typedef struct {
  Link link;
  double parameter;  // alpha, fair_c, the Tweedie power, or top k
  u32 kind;
  u32 unused;
} LossRule;

RAMET_FUNCTION double log_at_least(double x, double floor) {
  return portable_log(larger(x, floor));
}

RAMET_FUNCTION double cross_entropy(double label, double p) {
  return -(label * log_at_least(p, 1e-12) + (1 - label) * log_at_least(1 - p, 1e-12));
}

RAMET_FUNCTION double scalar_loss(LossRule rule, double prediction, double label) {
  const double tiny = 0x1p-1022;
  const double c = rule.parameter;
  const double error = prediction - label;
  const double size = fabs(error);
  const double rate = larger(prediction, (double)1e-10F);
  switch (rule.kind) {
    case kAbsoluteLoss: return size;
    case kQuantileLoss: return error > 0 ? (1 - c) * size : c * size;
    case kPercentageLoss: return size * percentage_weight(label);
    case kHuberLoss: return size <= c ? error * error / 2 : c * (size - c / 2);
    case kFairLoss: return c * size - c * c * portable_log(1 + size / c);
    case kPoissonLoss: return rate - label * portable_log(rate);
    case kGammaLoss: return label / prediction + log_at_least(prediction, tiny);
    case kGammaDeviance: {
      const double ratio = label / (prediction + 1e-9);
      return 2 * (ratio - log_at_least(ratio, tiny) - 1);
    }
    case kTweedieLoss: {
      const double logarithm = portable_log(rate);
      return portable_exp((2 - c) * logarithm) / (2 - c) -
             label * portable_exp((1 - c) * logarithm) / (1 - c);
    }
    case kBinaryLogLoss:
      return -log_at_least(label > 0 ? prediction : 1 - prediction, RAMET_EPSILON);
    case kBinaryError: return (prediction > 0.5) == (label > 0) ? 0.0 : 1.0;
    case kCrossEntropy: return cross_entropy(label, prediction);
    case kDivergence:
      return cross_entropy(label, prediction) + label * log_at_least(label, tiny) +
             (1 - label) * log_at_least(1 - label, tiny);
    default: return error * error;
  }
}

RAMET_FUNCTION double row_loss(LossRule rule, RowScores scores, double label, double weight) {
  const SoftmaxBase base = softmax_base(rule.link, scores);
  const bool by_class = rule.kind == kMultiLogLoss || rule.kind == kMultiError;
  const double prediction =
      apply_link(rule.link, base, score_at(scores, by_class ? (u32)label : 0));
  if (rule.kind == kMultiLogLoss) return -log_at_least(prediction, RAMET_EPSILON) * weight;
  if (rule.kind == kMultiError) {
    double as_likely = 0;
    for (u32 k = 0; k < rule.link.outputs; ++k) {
      if (apply_link(rule.link, base, score_at(scores, k)) >= prediction) as_likely += 1;
    }
    return as_likely > rule.parameter ? weight : 0.0;
  }
  if (rule.kind == kIntensityLoss)
    return cross_entropy(label, 1 - portable_exp(-weight * prediction));
  return scalar_loss(rule, prediction, label) * weight;
}

RAMET_SHARED_END

#endif
