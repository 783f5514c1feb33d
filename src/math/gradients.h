// First and second derivatives of the objectives that look at one row at a time.
#ifndef RAMET_MATH_GRADIENTS_H
#define RAMET_MATH_GRADIENTS_H

#include "math/failure_time.h"
#include "math/fixed_point.h"
#include "math/link.h"

RAMET_SHARED_BEGIN

enum {
  kSquaredObjective,
  kAbsoluteObjective,
  kHuberObjective,
  kFairObjective,
  kQuantileObjective,
  kPercentageObjective,
  kPoissonObjective,
  kGammaObjective,
  kTweedieObjective,
  kBinaryObjective,
  kOneVersusAllObjective,
  kSoftmaxObjective,
  kCrossEntropyObjective,
  kIntensityObjective,
  kFailureTimeObjective,
  // These take their gradients from elsewhere.
  kCoxObjective,
  kLambdarankObjective,
  kXendcgObjective,
  kCustomObjective
};

typedef struct {
  Link link;
  Real
      parameter;  // alpha, fair_c, Tweedie's power, the factor on Poisson's hessian, or AFT's scale
  Real label_spread;  // for Huber and Fair, if the labels vary by much more than the parameter
  u32 kind;
  u32 noise;  // of AFT
} GradientRule;

// What is known of a row, for one target.
typedef struct {
  Real label;
  float weight;   // 0 if the label is missing
  bool is_event;  // false if the label is a time at which the event had not happened yet
} Outcome;

RAMET_FUNCTION Outcome outcome_of(Real label, float weight, float event) {
  const Outcome outcome = {is_nan(label) ? real(1) : label, is_nan(label) ? 0.0F : weight,
                           event != 0};
  return outcome;
}

RAMET_FUNCTION float sign_of(Real x) {
  return is_positive(x) ? 1.0F : is_negative(x) ? -1.0F : 0.0F;
}

// The label on the scale of the scores.
RAMET_FUNCTION Real regression_target(GradientRule rule, Real label) {
  if (rule.link.kind != kSquareLink) return label;
  return times(real(sign_of(label)), square_root(absolute(label)));
}

RAMET_FUNCTION Real percentage_weight(Real label) {
  return over(real(1), larger(real(1), absolute(label)));
}

RAMET_FUNCTION GradientPair logistic_gradients(float slope, Real score, bool is_label, float weight,
                                               float class_weight) {
  const Chances chances = chances_of(flushed(slope * storable(score)));
  const GradientPair pair = {slope * either(is_label, -chances.no, chances.yes),
                             slope * flushed(slope * (chances.yes * chances.no))};
  return weighted_pair(pair, flushed(weight) * class_weight);
}

// A class's odds against the likeliest one.
RAMET_FUNCTION float softmax_odds(Real score, float highest) {
  return decay(storable(score) - highest);
}

// `others` is the sum of the odds of all classes but one of the likeliest. Keeping it apart leaves
// 1 - p precise for that class.
RAMET_FUNCTION GradientPair softmax_gradients(float redundancy, float odds, float others,
                                              bool is_label, float weight) {
  const float share = reciprocal(1 + others);
  const float p = flushed(odds * share);
  const float rest = ((1 - odds) + others) * share;
  const GradientPair pair = {either(is_label, -rest, p), redundancy * flushed(p * rest)};
  return weighted_pair(pair, weight);
}

// On the hessians: K scores have only K - 1 degrees of freedom.
RAMET_FUNCTION float softmax_redundancy(u32 classes) {
  return 1 + reciprocal((float)(classes - 1));
}

RAMET_FUNCTION void softmax_row_gradients(u32 classes, RowScores scores, Real label, float weight,
                                          RAMET_GLOBAL GradientPair* pairs) {
  u32 likeliest = 0;
  float highest = storable(score_at(scores, 0));
  for (u32 k = 1; k < classes; ++k) {
    const float score = storable(score_at(scores, k));
    if (score > highest) likeliest = k;
    if (score > highest) highest = score;
  }
  float others = 0;
  for (u32 k = 0; k < classes; ++k)
    others += k == likeliest ? 0.0F : softmax_odds(score_at(scores, k), highest);
  for (u32 k = 0; k < classes; ++k) {
    pairs[k * scores.stride] =
        softmax_gradients(softmax_redundancy(classes), softmax_odds(score_at(scores, k), highest),
                          others, k == (u32)whole_part(label), weight);
  }
}

// The event happens with probability 1 - exp(-weight * softplus(score)).
RAMET_FUNCTION GradientPair intensity_gradients(Real score, Real label, Real weight) {
  const Real p = logistic(score);
  const Real miss = portable_exp(times(negated(weight), softplus(score)));
  const Real hit = larger(one_minus(miss), real(0x1p-53F));
  const Real slope = times(weight, p);
  const Real gradient = times(one_minus(over(label, hit)), slope);
  return gradient_pair(gradient, plus(times(gradient, one_minus(p)),
                                      times(times(label, miss), squared(over(slope, hit)))));
}

// Huber and Fair are nearly linear far beyond their parameter, where a Newton step crawls or
// overshoots. So with widely spread labels, a leaf takes a step of reweighted least squares
// instead. Both values are scaled to make a typical hessian about 1, for the limits and penalties
// on them.
RAMET_FUNCTION GradientPair reweighted_gradients(GradientRule rule, Real error, Real slope) {
  const Real spread = rule.label_spread;
  // The floor keeps rows that fit already from holding their leaf in place.
  const Real distance = larger(absolute(error), larger(rule.parameter, times(real(0.02F), spread)));
  return gradient_pair(times(slope, over(spread, rule.parameter)), halved(over(spread, distance)));
}

// For the objectives with one score and no class weights, at a weight of 1.
RAMET_FUNCTION GradientPair scalar_gradients(GradientRule rule, Real score, Real label) {
  const Real c = rule.parameter;
  const Real target = regression_target(rule, label);
  const Real error = minus(score, target);
  Real gradient = error;
  Real hessian = real(1);
  switch (rule.kind) {
    case kAbsoluteObjective: gradient = real(sign_of(error)); break;
    case kHuberObjective: gradient = clamped(error, negated(c), c); break;
    case kQuantileObjective: gradient = is_negative(error) ? negated(c) : one_minus(c); break;
    case kPercentageObjective:
      gradient = times(real(sign_of(error)), percentage_weight(target));
      break;
    case kFairObjective: {
      const Real damping = over(c, plus(absolute(error), c));
      gradient = times(error, damping);
      hessian = squared(damping);
      break;
    }
    case kPoissonObjective: {
      const Real mean = rough_exp(score);
      gradient = minus(mean, label);
      hessian = times(mean, c);
      break;
    }
    case kGammaObjective:
      hessian = times(label, rough_exp(negated(score)));
      gradient = one_minus(hessian);
      break;
    case kTweedieObjective: {
      const Real observed = times(label, rough_exp(times(one_minus(c), score)));
      const Real expected = rough_exp(times(minus(real(2), c), score));
      gradient = minus(expected, observed);
      hessian = minus(times(minus(real(2), c), expected), times(one_minus(c), observed));
      break;
    }
    case kCrossEntropyObjective: {
      const Chances chances = chances_of(storable(score));
      gradient = chances.yes < chances.no ? minus(real(chances.yes), label)
                                          : minus(one_minus(label), real(chances.no));
      hessian = real(chances.yes * chances.no);
      break;
    }
    default: break;
  }
  const bool is_robust = rule.kind == kHuberObjective || rule.kind == kFairObjective;
  if (is_robust && is_positive(rule.label_spread))
    return reweighted_gradients(rule, error, gradient);
  return gradient_pair(gradient, hessian);
}

// Writes a row's pairs `scores.stride` apart. `class_weights` has two for each output: the weight
// of a negative row, then of a positive one.
RAMET_FUNCTION void row_gradients(GradientRule rule, RAMET_GLOBAL const Real* class_weights,
                                  RowScores scores, Outcome outcome,
                                  RAMET_GLOBAL GradientPair* pairs) {
  const Real label = outcome.label;
  const float weight = outcome.weight;
  if (rule.kind == kBinaryObjective || rule.kind == kOneVersusAllObjective) {
    for (u32 k = 0; k < rule.link.outputs; ++k) {
      const bool is_label =
          rule.kind == kBinaryObjective ? is_positive(label) : k == (u32)whole_part(label);
      pairs[k * scores.stride] =
          logistic_gradients(storable(rule.link.slope), score_at(scores, k), is_label, weight,
                             storable(class_weights[2 * k + (is_label ? 1 : 0)]));
    }
  } else if (rule.kind == kSoftmaxObjective) {
    softmax_row_gradients(rule.link.outputs, scores, label, weight, pairs);
  } else if (rule.kind == kIntensityObjective) {
    pairs[0] = intensity_gradients(score_at(scores, 0), label, real(flushed(weight)));
  } else if (rule.kind == kFailureTimeObjective) {
    const LossTerms terms = failure_time_terms(rule.noise, rule.parameter, score_at(scores, 0),
                                               label, outcome.is_event);
    pairs[0] = weighted_pair(gradient_pair(terms.slope, terms.curvature), weight);
  } else {
    pairs[0] = weighted_pair(scalar_gradients(rule, score_at(scores, 0), label), weight);
  }
}

RAMET_SHARED_END

#endif
