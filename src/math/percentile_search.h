// Finds a percentile of values that stay where they are, on a device or on several ranks.
//
// It lies between two values, whose keys are found digit by digit, from the highest: each pass
// weighs the values that match the digits so far, by their next digit.
#ifndef RAMET_MATH_PERCENTILE_SEARCH_H
#define RAMET_MATH_PERCENTILE_SEARCH_H

#include "math/real.h"

RAMET_SHARED_BEGIN

// A pass gives a search the weights of the lower key's next digits, and then of the upper key's if
// the two have parted.
enum { kDigitBits = 8, kDigitValues = 1 << kDigitBits, kSearchWeights = 2 * kDigitValues };

// The search for the first key whose running weight passes `wanted`.
typedef struct {
  u64 found;
  i64 wanted;  // less the weight of the keys below those that still match
} KeySearch;

typedef struct {
  Real alpha;
  u32 is_weighted;
  float weight_scale;
  i64 total_weight;
  KeySearch lower;
  KeySearch upper;
  Real share_of_upper;
} PercentileSearch;

// The digit of `key` that starts at bit `shift`, or kDigitValues if those above it are not `found`.
RAMET_FUNCTION u32 digit_of(u64 key, u64 found, u32 shift) {
  const u64 rest = (key ^ found) >> shift;
  return rest < kDigitValues ? (u32)rest : (u32)kDigitValues;
}

// Which of a pass's weights a value adds to, or kSearchWeights if none.
RAMET_FUNCTION u32 weight_index(const PercentileSearch* search, u64 key, u32 shift) {
  const u32 digit = digit_of(key, search->lower.found, shift);
  return digit < kDigitValues ? digit : kDigitValues + digit_of(key, search->upper.found, shift);
}

RAMET_FUNCTION void aim_search(PercentileSearch* search, RAMET_LOCAL const i64* weights) {
  i64 total = 0;
  for (u32 digit = 0; digit < kDigitValues; ++digit) total += weights[digit];
  const i64 last = total - 1;
  const Real place = times(search->alpha, real_of_integer(search->is_weighted != 0 ? total : last));
  const i64 whole = whole_part(place);
  search->total_weight = total;
  search->lower.wanted = whole < last ? whole : last;
  search->upper.wanted = search->lower.wanted + (search->is_weighted == 0 && whole < last ? 1 : 0);
  search->share_of_upper = minus(place, real_of_integer(whole));
}

RAMET_FUNCTION KeySearch with_next_digit(KeySearch key, RAMET_LOCAL const i64* weights, u32 shift) {
  KeySearch next = key;
  i64 below = 0;
  for (u32 digit = 1; digit < kDigitValues; ++digit) {
    below += weights[digit - 1];
    if (below > key.wanted) continue;
    next.found = key.found | (u64)digit << shift;
    next.wanted = key.wanted - below;
  }
  return next;
}

// Takes in the weights of a pass, which must be those of all ranks.
RAMET_FUNCTION void take_digits(PercentileSearch* search, RAMET_LOCAL const i64* weights, u32 shift,
                                u32 key_bits) {
  if (shift + kDigitBits == key_bits) aim_search(search, weights);
  const bool have_parted = search->upper.found != search->lower.found;
  search->lower = with_next_digit(search->lower, weights, shift);
  search->upper = with_next_digit(search->upper, weights + (have_parted ? kDigitValues : 0), shift);
}

RAMET_SHARED_END

#endif
