// A tree with vector leaves is grown on a few *channels*. Each is a signed sum of the gradients of
// some outputs, which the host deals out anew in each round.
#ifndef RAMET_MATH_CHANNELS_H
#define RAMET_MATH_CHANNELS_H

#include "math/fixed_point.h"

RAMET_SHARED_BEGIN

// There is one for each output. Term t belongs to channel t % channels.
typedef struct {
  u32 output;
  float gradient_factor;
  float hessian_factor;  // 1 or 0
} ChannelTerm;

// The pairs of a row's outputs are `stride` apart.
RAMET_FUNCTION GradientPair channel_pair(RAMET_GLOBAL const ChannelTerm* terms, u32 outputs,
                                         u32 channel, u32 channels,
                                         RAMET_GLOBAL const GradientPair* pairs, u64 stride) {
  GradientPair sum = {0, 0};
  for (u32 term = channel; term < outputs; term += channels) {
    const GradientPair pair = pairs[terms[term].output * stride];
    sum.gradient = flushed(sum.gradient + flushed(terms[term].gradient_factor * pair.gradient));
    sum.hessian = flushed(sum.hessian + terms[term].hessian_factor * pair.hessian);
  }
  return sum;
}

RAMET_SHARED_END

#endif
