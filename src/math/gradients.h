// First and second derivatives of the objectives that look at one row at a time.
#ifndef RAMET_MATH_GRADIENTS_H
#define RAMET_MATH_GRADIENTS_H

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
  // These take their gradients from elsewhere.
  kLambdarankObjective,
  kXendcgObjective,
  kCustomObjective
};

typedef struct {
  Link link;
  double parameter;     // alpha, fair_c, the Tweedie power, or the factor on Poisson's hessian
  double label_spread;  // for Huber and Fair, if the labels vary by much more than the parameter
  u32 kind;
  u32 unused;
} GradientRule;

RAMET_FUNCTION double sign_of(double x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : 0.0; }

// The label on the scale of the scores.
RAMET_FUNCTION double regression_target(GradientRule rule, double label) {
  return rule.link.kind == kSquareLink ? sign_of(label) * sqrt(fabs(label)) : label;
}

RAMET_FUNCTION double percentage_weight(double label) { return 1 / larger(1.0, fabs(label)); }

RAMET_FUNCTION GradientPair logistic_gradients(double slope, double score, bool positive,
                                               double weight, double negative_weight,
                                               double positive_weight) {
  const double sign = positive ? 1.0 : -1.0;
  const double miss = slope * logistic(-sign * slope * score);
  const double scale = weight * (positive ? positive_weight : negative_weight);
  return gradient_pair(-sign * miss * scale, miss * (slope - miss) * scale);
}

RAMET_FUNCTION GradientPair softmax_gradients(u32 classes, double p, bool is_label, double weight) {
  const double redundancy = (double)classes / (double)(classes - 1);
  return gradient_pair((is_label ? p - 1 : p) * weight, redundancy * p * (1 - p) * weight);
}

// The event happens with probability 1 - exp(-weight * softplus(score)).
RAMET_FUNCTION GradientPair intensity_gradients(double score, double label, double weight) {
  const double p = logistic(score);
  const double miss = portable_exp(-weight * softplus(score));
  const double hit = larger(1 - miss, 0x1p-53);
  const double pull = 1 - label / hit;
  const double slope = weight * p;
  return gradient_pair(pull * slope,
                       pull * slope * (1 - p) + label * miss * slope * slope / (hit * hit));
}

// Huber and Fair are nearly linear far beyond their parameter, where a Newton step crawls or
// overshoots. So with widely spread labels, a leaf takes a step of reweighted least squares
// instead. Both values are scaled to make a typical hessian about 1, for the limits and penalties
// on them.
RAMET_FUNCTION GradientPair reweighted_gradients(GradientRule rule, double error, double slope,
                                                 double weight) {
  const double spread = rule.label_spread;
  // The floor keeps rows that fit already from holding their leaf in place.
  const double distance = larger(fabs(error), larger(rule.parameter, 0.02 * spread));
  return gradient_pair(slope * (spread / rule.parameter) * weight,
                       spread / (2 * distance) * weight);
}

// For the objectives with one score and no class weights.
RAMET_FUNCTION GradientPair scalar_gradients(GradientRule rule, double score, double label,
                                             double weight) {
  const double c = rule.parameter;
  const double target = regression_target(rule, label);
  const double error = score - target;
  double gradient = error;
  double hessian = 1;
  switch (rule.kind) {
    case kAbsoluteObjective: gradient = sign_of(error); break;
    case kHuberObjective: gradient = clamped(error, -c, c); break;
    case kQuantileObjective: gradient = error >= 0 ? 1 - c : -c; break;
    case kPercentageObjective: gradient = sign_of(error) * percentage_weight(target); break;
    case kFairObjective: {
      const double damping = c / (fabs(error) + c);
      gradient = error * damping;
      hessian = damping * damping;
      break;
    }
    case kPoissonObjective: {
      const double mean = portable_exp(score);
      gradient = mean - label;
      hessian = mean * c;
      break;
    }
    case kGammaObjective:
      hessian = label * portable_exp(-score);
      gradient = 1 - hessian;
      break;
    case kTweedieObjective: {
      const double observed = label * portable_exp((1 - c) * score);
      const double expected = portable_exp((2 - c) * score);
      gradient = expected - observed;
      hessian = (2 - c) * expected - (1 - c) * observed;
      break;
    }
    case kCrossEntropyObjective: {
      const double p = logistic(score);
      gradient = p - label;
      hessian = p * (1 - p);
      break;
    }
    case kIntensityObjective: return intensity_gradients(score, label, weight);
    default: break;
  }
  if ((rule.kind == kHuberObjective || rule.kind == kFairObjective) && rule.label_spread > 0)
    return reweighted_gradients(rule, error, gradient, weight);
  return gradient_pair(gradient * weight, hessian * weight);
}

// Writes a row's pairs `scores.stride` apart. `class_weights` has two for each output: the weight
// of a negative row, then of a positive one.
RAMET_FUNCTION void row_gradients(GradientRule rule, RAMET_GLOBAL const double* class_weights,
                                  RowScores scores, double label, double weight,
                                  RAMET_GLOBAL GradientPair* pairs) {
  if (rule.kind == kBinaryObjective) {
    pairs[0] = logistic_gradients(rule.link.slope, score_at(scores, 0), label > 0, weight,
                                  class_weights[0], class_weights[1]);
  } else if (rule.kind == kOneVersusAllObjective) {
    for (u64 k = 0; k < rule.link.outputs; ++k) {
      pairs[k * scores.stride] =
          logistic_gradients(rule.link.slope, score_at(scores, (u32)k), label == (double)k, weight,
                             class_weights[2 * k], class_weights[2 * k + 1]);
    }
  } else if (rule.kind == kSoftmaxObjective) {
    const SoftmaxBase base = softmax_base(rule.link, scores);
    for (u32 k = 0; k < rule.link.outputs; ++k) {
      const double p = apply_link(rule.link, base, score_at(scores, k));
      pairs[k * scores.stride] =
          softmax_gradients(rule.link.outputs, p, label == (double)k, weight);
    }
  } else {
    pairs[0] = scalar_gradients(rule, score_at(scores, 0), label, weight);
  }
}

RAMET_SHARED_END

#endif
