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
  kPoissonDeviance,
  kGammaLoss,
  kGammaDeviance,
  kTweedieLoss,
  kBinaryLogLoss,
  kBinaryError,
  kMultiLogLoss,
  kMultiError,
  kCrossEntropy,
  kIntensityLoss,
  kDivergence,
  kFailureTimeLoss
};

typedef struct {
  Link link;
  Real parameter;  // alpha, fair_c, the Tweedie power, top k, or AFT's scale
  u32 kind;
  u32 noise;  // of AFT
  // Which score is judged by which labels. A loss of classes takes all scores.
  u32 output;
  u32 target;
} LossRule;

RAMET_FUNCTION Real log_at_least(Real x, Real floor) { return portable_log(larger(x, floor)); }

// Of a coin that shows heads with chance `label`, under a model that says `p`.
RAMET_FUNCTION Real cross_entropy(Real label, Real p, Real floor) {
  return negated(plus(times(label, log_at_least(p, floor)),
                      times(one_minus(label), log_at_least(one_minus(p), floor))));
}

#define RAMET_LEAST_CHANCE real(1e-12F)

RAMET_FUNCTION Real scalar_loss(LossRule rule, Real prediction, Real label) {
  const Real tiny = power_of_two(-1022);
  const Real c = rule.parameter;
  const Real error = minus(prediction, label);
  const Real size = absolute(error);
  const Real rate = larger(prediction, real(1e-10F));
  switch (rule.kind) {
    case kAbsoluteLoss: return size;
    case kQuantileLoss: return times(is_positive(error) ? one_minus(c) : c, size);
    case kPercentageLoss: return times(size, percentage_weight(label));
    case kHuberLoss:
      return is_less(c, size) ? times(c, minus(size, halved(c))) : halved(squared(error));
    case kFairLoss:
      return minus(times(c, size), times(squared(c), portable_log(plus(real(1), over(size, c)))));
    case kPoissonLoss: return minus(rate, times(label, portable_log(rate)));
    case kPoissonDeviance:
      return times(real(2),
                   plus(times(label, log_at_least(over(label, rate), tiny)), minus(rate, label)));
    case kGammaLoss: return plus(over(label, prediction), log_at_least(prediction, tiny));
    case kGammaDeviance: {
      const Real ratio = over(label, plus(prediction, real(1e-9F)));
      return times(real(2), minus(minus(ratio, log_at_least(ratio, tiny)), real(1)));
    }
    case kTweedieLoss: {
      const Real logarithm = portable_log(rate);
      const Real low = one_minus(c);
      const Real high = minus(real(2), c);
      return minus(over(portable_exp(times(high, logarithm)), high),
                   over(times(label, portable_exp(times(low, logarithm))), low));
    }
    case kBinaryLogLoss:
      return negated(
          log_at_least(is_positive(label) ? prediction : one_minus(prediction), RAMET_EPSILON));
    case kBinaryError: return real(is_less(real(0.5F), prediction) == is_positive(label) ? 0 : 1);
    case kCrossEntropy: return cross_entropy(label, prediction, RAMET_LEAST_CHANCE);
    case kDivergence:
      return minus(cross_entropy(label, prediction, RAMET_LEAST_CHANCE),
                   cross_entropy(label, label, tiny));
    default: return squared(error);
  }
}

RAMET_FUNCTION Real row_loss(LossRule rule, RowScores scores, Outcome outcome) {
  const Real label = outcome.label;
  const Real weight = real(outcome.weight);
  if (rule.kind == kFailureTimeLoss) {
    const Real score = times(score_at(scores, 0), rule.link.scale);
    return times(
        failure_time_terms(rule.noise, rule.parameter, score, label, outcome.is_event).loss,
        weight);
  }
  const SoftmaxBase base = softmax_base(rule.link, scores);
  const bool by_class = rule.kind == kMultiLogLoss || rule.kind == kMultiError;
  const Real prediction =
      apply_link(rule.link, base,
                 sorted_score(rule.link, scores, by_class ? (u32)whole_part(label) : rule.output));
  if (rule.kind == kMultiLogLoss)
    return times(negated(log_at_least(prediction, RAMET_EPSILON)), weight);
  if (rule.kind == kMultiError) {
    i64 as_likely = 0;
    for (u32 k = 0; k < rule.link.outputs; ++k) {
      if (!is_less(apply_link(rule.link, base, score_at(scores, k)), prediction)) ++as_likely;
    }
    return as_likely > whole_part(rule.parameter) ? weight : real_zero();
  }
  if (rule.kind == kIntensityLoss) {
    return cross_entropy(label, one_minus(portable_exp(times(negated(weight), prediction))),
                         RAMET_LEAST_CHANCE);
  }
  return times(scalar_loss(rule, prediction, label), weight);
}

RAMET_SHARED_END

#endif
