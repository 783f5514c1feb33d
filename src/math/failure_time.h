// The accelerated failure time model: log(time) = score + scale * noise.
#ifndef RAMET_MATH_FAILURE_TIME_H
#define RAMET_MATH_FAILURE_TIME_H

#include "math/link.h"

RAMET_SHARED_BEGIN

enum { kNormalNoise, kLogisticNoise, kExtremeNoise };

// A negative log likelihood, and its first two derivatives.
typedef struct {
  Real loss;
  Real slope;
  Real curvature;
} LossTerms;

RAMET_FUNCTION Real normal_density_loss(Real z) {
  const Real log_root_of_two_pi = real_from_bits(0x3fed67f1c864beb4UL);
  return plus(halved(squared(z)), log_root_of_two_pi);
}

// Mills' ratio: the normal tail beyond z >= 0, over the density there. A series near zero and a
// continued fraction further out each give ten digits.
RAMET_FUNCTION Real mills_ratio(Real z, Real density) {
  const bool is_near = is_less(z, real(2.5F));
  Real nested = is_near ? real(1) : z;
  for (i32 n = 24; n > 0; --n) {
    nested = is_near ? plus(real(1), over(times(squared(z), nested), real((float)(2 * n + 1))))
                     : plus(z, over(real((float)n), nested));
  }
  return is_near ? minus(over(real(0.5F), density), times(z, nested)) : over(real(1), nested);
}

// Of the noise being above z.
RAMET_FUNCTION LossTerms normal_tail_terms(Real z) {
  const Real density = portable_exp(negated(normal_density_loss(z)));
  const Real ratio = mills_ratio(absolute(z), density);
  const Real body = one_minus(times(density, ratio));
  const Real hazard = is_negative(z) ? over(density, body) : over(real(1), ratio);
  const LossTerms terms = {is_negative(z) ? negated(portable_log(body))
                                          : minus(normal_density_loss(z), portable_log(ratio)),
                           hazard, times(hazard, minus(hazard, z))};
  return terms;
}

// Of the noise being z if the event was observed, and else of its being above z.
RAMET_FUNCTION LossTerms noise_terms(u32 noise, Real z, bool is_event) {
  if (noise == kNormalNoise) {
    const LossTerms at = {normal_density_loss(z), z, real(1)};
    if (is_event) return at;
    return normal_tail_terms(z);
  }
  const Real tails = real(is_event && noise == kLogisticNoise ? 2.0F : 1.0F);
  const Real hazard = noise == kLogisticNoise ? logistic(z) : portable_exp(smaller(z, real(60)));
  const LossTerms terms = {
      minus(noise == kLogisticNoise ? times(tails, softplus(z)) : hazard,
            is_event ? z : real_zero()),
      minus(times(tails, hazard), real(is_event ? 1.0F : 0.0F)),
      noise == kLogisticNoise ? times(times(tails, hazard), one_minus(hazard)) : hazard};
  return terms;
}

// With derivatives by the score.
RAMET_FUNCTION LossTerms failure_time_terms(u32 noise, Real scale, Real score, Real time,
                                            bool is_event) {
  const Real log_time = portable_log(time);
  const LossTerms own = noise_terms(noise, over(minus(log_time, score), scale), is_event);
  const LossTerms terms = {
      is_event ? plus(own.loss, plus(log_time, portable_log(scale))) : own.loss,
      negated(over(own.slope, scale)), over(own.curvature, squared(scale))};
  return terms;
}

RAMET_SHARED_END

#endif
