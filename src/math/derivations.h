// The values of derived features. Training, prediction and exported C code all take them from here.
#ifndef RAMET_MATH_DERIVATIONS_H
#define RAMET_MATH_DERIVATIONS_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

// Model files name these in the same order; see io/derivation_json.cpp.
enum {
  // Of a text's tokens.
  kTextLength,
  kTokenCount,  // of the token `option`
  kTokenScore,  // the table has a weight for each token
  // Of one number.
  kDateOfNumber,  // in seconds, from a number in the unit `option`
  kCalendarPart,  // `option` says which
  kSteps,         // the keys are upper bounds, and there is one more value than keys
  kLookup,        // the value of that key; without keys, the value at that place
  // Of two.
  kPairOfBins,
  kSumOfTwo,
  kDifference,
  kProduct,
  kRatio
};

enum { kMonth, kDayOfMonth, kWeekday, kDayOfYear, kHourOfDay, kCalendarParts };
enum { kInMilliseconds, kInDigits };  // the second as in 20240131

// A derivation, without its operands.
typedef struct {
  u32 kind;
  u32 option;
  u64 key_count;
  u64 value_count;
  const double* keys;  // sorted
  const double* values;
  double fallback;  // for NaN, and for what the table lacks
} DerivationRule;

RAMET_FUNCTION bool reads_tokens(u32 kind) { return kind <= kTokenScore; }
RAMET_FUNCTION bool has_two_operands(u32 kind) { return kind >= kPairOfBins; }

RAMET_FUNCTION u64 keys_below(const DerivationRule* rule, double key) {
  u64 low = 0;
  for (u64 high = rule->key_count; low < high;) {
    const u64 middle = low + (high - low) / 2;
    if (rule->keys[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

RAMET_FUNCTION double looked_up(const DerivationRule* rule, double key) {
  if (!(key > -1 && key < 0x1p53)) return rule->fallback;
  const u64 whole = (u64)key;  // truncated, as a tree reads a category
  const u64 place = rule->key_count == 0 ? whole : keys_below(rule, (double)whole);
  const bool is_there =
      place < rule->value_count && (rule->key_count == 0 || rule->keys[place] == (double)whole);
  return is_there ? rule->values[place] : rule->fallback;
}

// The sum is of whole numbers, so a text may be added up piece by piece.
RAMET_FUNCTION double sum_over_tokens(const DerivationRule* rule, const u32* tokens, u64 count) {
  double sum = 0;
  u32 matches = 0;
  for (u64 i = 0; rule->kind == kTokenScore && i < count; ++i) sum += looked_up(rule, tokens[i]);
  for (u64 i = 0; rule->kind == kTokenCount && i < count; ++i)
    matches += tokens[i] == rule->option ? 1 : 0;
  return sum + matches;
}

RAMET_FUNCTION double derived_from_tokens(u32 kind, double sum, u64 count) {
  if (kind == kTextLength) return (double)count;
  return kind == kTokenScore && count > 0 ? sum / sqrt((double)count) : sum;
}

// Days from 1 March of the year 0. Years that start in March have their leap day last.
RAMET_FUNCTION i64 days_until_march(i64 year) {
  return 365 * year + year / 4 - year / 100 + year / 400;
}
RAMET_FUNCTION i64 days_until_month(i64 months_after_march) {
  return (153 * months_after_march + 2) / 5;
}
enum { kDaysUntil1970 = 719468, kSecondsOfDay = 86400 };

RAMET_FUNCTION double seconds_of_digits(double digits) {
  if (!(digits >= 10101 && digits < 1e8)) return NAN;
  const i64 month = (i64)digits / 100 % 100;
  const i64 days = days_until_march((i64)digits / 10000 - (month < 3 ? 1 : 0)) +
                   days_until_month((month + 9) % 12) + (i64)digits % 100 - 1;
  return (double)((days - kDaysUntil1970) * kSecondsOfDay);
}

// In UTC. Weekdays count from Monday as 0, and the others as a calendar or a clock shows them.
RAMET_FUNCTION double calendar_part(u32 part, double seconds) {
  if (!(seconds > -6e10 && seconds < 1e15)) return NAN;
  const double midnights = floor(seconds / (double)kSecondsOfDay);
  if (part == kHourOfDay) return (seconds - midnights * (double)kSecondsOfDay) / 3600;
  const i64 days = (i64)midnights + kDaysUntil1970;
  if (part == kWeekday) return (double)((days + 2) % 7);
  i64 year = days * 400 / 146097 + 1;
  while (days_until_march(year) > days) --year;
  const i64 day = days - days_until_march(year);
  const i64 month = (5 * day + 2) / 153;
  if (part == kMonth) return (double)((month + 2) % 12 + 1);
  if (part == kDayOfMonth) return (double)(day - days_until_month(month) + 1);
  const i64 january = days_until_march(month < 10 ? year - 1 : year) + days_until_month(10);
  return (double)(days - january + 1);
}

RAMET_FUNCTION double derived_from_numbers(const DerivationRule* rule, double a, double b) {
  switch (rule->kind) {
    case kDateOfNumber: return rule->option == kInDigits ? seconds_of_digits(a) : a / 1000;
    case kCalendarPart: return calendar_part(rule->option, a);
    case kSteps: return a != a ? rule->fallback : rule->values[keys_below(rule, flush_tiny(a))];
    case kLookup: return looked_up(rule, a);
    case kPairOfBins: return a * 65536 + b;
    case kSumOfTwo: return a + b;
    case kDifference: return a - b;
    case kProduct: return a * b;
    default: return b == 0 ? NAN : a / b;
  }
}

RAMET_SHARED_END

#endif
