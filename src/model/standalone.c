// A model trained by Ramet, as C99 or C++17. Compile it without fast-math, and it predicts the same
// bits as Ramet.
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

size_t model_features(void);
size_t model_outputs(void);
const char* model_feature_name(size_t feature);

// The value that stands for a category of a feature that was text in training.
double model_text_value(size_t feature, const char* text, size_t length);
// The same for a number: it hashes ids, codes categories and applies `missing`. It leaves other
// features' values as they are. An id that is no whole number counts as missing.
double model_number_value(size_t feature, double number);

// From such a value for each feature, with NaN for a missing one, to a result for each output.
// Dates are seconds since 1970 in UTC, and times and durations are seconds too.
void model_predict_raw(const double* values, double* results);
void model_predict(const double* values, double* results);

// A model that reads free text has only these two. `texts` has an entry for each feature: UTF-8
// that ends in a zero byte, or NULL. Only those of free text are read, in place of their values.
void model_predict_raw_with_texts(const double* values, const char* const* texts, double* results);
void model_predict_with_texts(const double* values, const char* const* texts, double* results);

#ifdef __cplusplus
}
#endif

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-function"
#endif

#define RAMET_HAS_DOUBLE 1
#define RAMET_SHARED_BEGIN
#define RAMET_SHARED_END
#define RAMET_FUNCTION static inline
#define RAMET_GLOBAL
#define RAMET_TABLE static const
typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t i32;
typedef int64_t i64;

#define RAMET_BIT_CAST(name, To, From) \
  RAMET_FUNCTION To name(From from) {  \
    To to;                             \
    memcpy(&to, &from, sizeof(to));    \
    return to;                         \
  }
RAMET_BIT_CAST(float_bits, u32, float)
RAMET_BIT_CAST(float_from_bits, float, u32)
RAMET_BIT_CAST(double_bits, u64, double)
RAMET_BIT_CAST(double_from_bits, double, u64)

RAMET_FUNCTION i32 leading_zeros(u64 x) {
  i32 count = 64;
  for (; x != 0; x >>= 1) --count;
  return count;
}

#include "math/column.h"
#include "math/decision.h"
#include "math/derivations.h"
#include "math/link.h"
#include "math/text_tokens.h"

// Doubles are given by their bits. A negative child c is leaf ~c.
typedef struct {
  i32 root;
  u32 first_node, first_leaf;
} TreeStart;
typedef struct {
  u64 threshold;
  u32 feature, decision;
  i32 left, right;
  u32 first_word, words;
} Node;
typedef struct {
  u64 value, constant;
  u32 first_term, terms;
} Leaf;
typedef struct {
  u64 coefficient;
  u32 feature;
} Term;

// A feature's words, and then its numbers, are sorted. A word has its length as its number.
enum { kPlain, kHashed, kListedNumbers };
typedef struct {
  const char* name;
  u32 kind, first_word, first_number, end;
} Feature;
typedef struct {
  const char* word;
  u64 number;
  u32 code;
} Category;

// Its keys, and then its values, lie in one table from `first_key` on.
typedef struct {
  u64 fallback;
  u32 kind, option, first, second, first_key, keys, values;
} Derived;

// MODEL

size_t model_features(void) { return kFeatureCount; }
size_t model_outputs(void) { return kLink.outputs; }
const char* model_feature_name(size_t feature) { return kFeatures[feature].name; }

static int compare_category(const Category* known, const char* word, size_t length, double number) {
  if (!word)
    return double_from_bits(known->number) < number ? -1 : double_from_bits(known->number) > number;
  const int order = memcmp(known->word, word, known->number < length ? known->number : length);
  return order != 0 ? order : known->number < length ? -1 : known->number > length;
}

static double find_code(size_t feature, const char* word, size_t length, double number) {
  const Feature* known = &kFeatures[feature];
  u32 high = word ? known->first_number : known->end;
  for (u32 low = word ? known->first_word : known->first_number; low < high;) {
    const u32 middle = low + (high - low) / 2;
    const int order = compare_category(&kCategories[middle], word, length, number);
    if (order == 0) return kCategories[middle].code;
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return NAN;
}

double model_text_value(size_t feature, const char* text, size_t length) {
  if (length == 0) return NAN;
  if (kFeatures[feature].kind == kHashed) {
    const i32 bucket = bucket_of_text(kHashing, (const u8*)text, length);
    return bucket < 0 ? NAN : (double)bucket;
  }
  const double code = find_code(feature, text, length, 0);
  const WordBounds word = clean_bounds((const u8*)text, length);
  return code == code ? code : find_code(feature, text + word.begin, word.end - word.begin, 0);
}

double model_number_value(size_t feature, double number) {
  const u32 kind = kFeatures[feature].kind;
  if (is_missing_value(kSentinel, double_bits(number))) return NAN;
  if (kind == kListedNumbers) return find_code(feature, NULL, 0, flush_tiny(number));
  if (kind != kHashed) return number;
  const i32 bucket = bucket_of_number(kHashing, kSentinel, double_bits(number), kFloat64);
  return bucket < 0 ? NAN : (double)bucket;
}

#if MODEL_DERIVES
static double value_of_text(const DerivationRule* rule, const char* text) {
  const WordBounds clean = clean_bounds((const u8*)(text ? text : ""), text ? strlen(text) : 0);
  TokenReader reader = {0, 0, 0};
  double sum = 0;
  u64 all = 0;
  u32 tokens[2];
  for (u32 count = 1; text && count > 0; all += count) {
    count = next_tokens((const u8*)text + clean.begin, clean.end - clean.begin, &reader, tokens);
    sum += sum_over_tokens(rule, tokens, count);
  }
  return derived_from_tokens(rule->kind, sum, all);
}
#endif

static double value_of(const double* values, const double* derived, size_t feature) {
  return feature < kFeatureCount ? values[feature] : derived[feature - kFeatureCount];
}

static void derive(const double* values, const char* const* texts, double* derived) {
#if MODEL_DERIVES
  for (size_t i = 0; i < MODEL_DERIVES; ++i) {
    const Derived* own = &kDerived[i];
    const double* keys = kTables + own->first_key;
    const DerivationRule rule = {own->kind,
                                 own->option,
                                 own->keys,
                                 own->values,
                                 keys,
                                 keys + own->keys,
                                 double_from_bits(own->fallback)};
    derived[i] = reads_tokens(own->kind)
                     ? value_of_text(&rule, texts ? texts[own->first] : NULL)
                     : derived_from_numbers(&rule, value_of(values, derived, own->first),
                                            value_of(values, derived, own->second));
  }
#else
  (void)values, (void)texts, (void)derived;
#endif
}

static double tree_value(TreeStart tree, const double* values, const double* derived) {
  i32 at = tree.root;
  while (at >= 0) {
    const Node* node = &kNodes[tree.first_node + at];
    const double value = value_of(values, derived, node->feature);
    const bool is_left =
        (node->decision & kCategoricalDecision) != 0
            ? category_goes_left(kBitsets + node->first_word, node->words, value)
            : number_goes_left(node->decision, double_from_bits(node->threshold), value);
    at = is_left ? node->left : node->right;
  }
  const Leaf* leaf = &kLeaves[tree.first_leaf + ~at];
  double sum = double_from_bits(leaf->constant);
  for (u32 term = leaf->first_term; term < leaf->first_term + leaf->terms; ++term) {
    const double value = value_of(values, derived, kTerms[term].feature);
    if (value != value) return double_from_bits(leaf->value);
    sum += double_from_bits(kTerms[term].coefficient) * flush_tiny(value);
  }
  return sum;
}

void model_predict_raw_with_texts(const double* values, const char* const* texts, double* results) {
  double derived[MODEL_DERIVES + 1] = {0};
  derive(values, texts, derived);
  for (u32 output = 0; output < kLink.outputs; ++output)
    results[output] = kOffsetFeature != kFeatureCount ? values[kOffsetFeature] : 0;
  for (size_t tree = 0; tree < kTreeCount; ++tree)
    results[tree % kLink.outputs] += tree_value(kTrees[tree], values, derived);
}

void model_predict_with_texts(const double* values, const char* const* texts, double* results) {
  model_predict_raw_with_texts(values, texts, results);
  link_row(kLink, results);
}

#if !MODEL_READS_TEXT
void model_predict_raw(const double* values, double* results) {
  model_predict_raw_with_texts(values, NULL, results);
}
void model_predict(const double* values, double* results) {
  model_predict_with_texts(values, NULL, results);
}
#endif
