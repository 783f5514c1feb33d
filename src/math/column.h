// A caller's column, read where it lies: as doubles, or as buckets of a hash.
#ifndef RAMET_MATH_COLUMN_H
#define RAMET_MATH_COLUMN_H

#include "math/murmur.h"
#include "math/real.h"
#include "math/words.h"

RAMET_SHARED_BEGIN

// As ramet_type numbers them. The values of a text column are offsets into its bytes.
enum {
  kFloat32,
  kFloat64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kText32,
  kText64
};

RAMET_FUNCTION bool is_text_type(u32 type) { return type >= kText32; }
RAMET_FUNCTION bool is_signed_type(u32 type) { return type >= kInt8 && type <= kInt64; }

RAMET_FUNCTION u32 size_of_type(u32 type) {
  if (type == kFloat32 || type == kText32) return 4;
  if (type == kFloat64 || type == kText64) return 8;
  return 1U << (type - kInt8) % 4;
}

// In Arrow's bitmap, or in none.
RAMET_FUNCTION bool is_present(RAMET_GLOBAL const u8* validity, u64 bit) {
  return !validity || (validity[bit >> 3] >> (bit & 7) & 1) != 0;
}

typedef struct {
  u64 magnitude;
  bool is_negative;
} Integer;

// `raw` has the bytes of a value, and zeros above them.
RAMET_FUNCTION Integer integer_of(u64 raw, u32 type) {
  const u32 spare = 64 - 8 * size_of_type(type);
  const bool is_negative = is_signed_type(type) && raw << spare >= RAMET_SIGN_BIT;
  const Integer integer = {is_negative ? (0 - raw) << spare >> spare : raw, is_negative};
  return integer;
}

RAMET_FUNCTION u64 double_bits_of(u64 raw, u32 type) {
  if (type == kFloat64) return raw;
  if (type == kFloat32) return soft_from_float((u32)raw);
  const Integer integer = integer_of(raw, type);
  return soft_round(integer.is_negative ? RAMET_SIGN_BIT : 0, integer.magnitude, 0);
}

// The `missing` value, and what it becomes in a float32. Both are NaN if there is none.
typedef struct {
  u64 bits;
  u64 narrowed_bits;
} Sentinel;

RAMET_FUNCTION bool is_missing_value(Sentinel sentinel, u64 bits) {
  return soft_is_nan(bits) || soft_key(bits) == soft_key(sentinel.bits) ||
         soft_key(bits) == soft_key(sentinel.narrowed_bits);
}

typedef struct {
  u32 buckets;
  u32 seed;
  u32 cleans_words;  // whether words are trimmed, and those such as NA are missing
} Hashing;

enum { kMissingBucket = -1, kRefusedBucket = -2 };

RAMET_FUNCTION i32 bucket_of_text(Hashing hashing, RAMET_GLOBAL const u8* bytes, u64 length) {
  WordBounds word = {0, length};
  if (hashing.cleans_words != 0) {
    word = clean_bounds(bytes, length);
    if (word.begin == word.end) return kMissingBucket;
  }
  return (i32)(murmur_of_bytes(bytes + word.begin, word.end - word.begin, hashing.seed) %
               hashing.buckets);
}

// A float must be whole, and below 2^64 in size.
RAMET_FUNCTION i32 bucket_of_number(Hashing hashing, Sentinel sentinel, u64 raw, u32 type) {
  const u64 bits = double_bits_of(raw, type);
  if (is_missing_value(sentinel, bits)) return kMissingBucket;
  Integer integer = {0, false};
  if (type != kFloat32 && type != kFloat64) {
    integer = integer_of(raw, type);
  } else if (flush_tiny_bits(bits) != 0) {
    const SoftParts parts = soft_parts(bits);
    const i32 spare = 11 - parts.exponent;
    if (spare < 0 || spare > 63) return kRefusedBucket;
    integer.magnitude = parts.digits << 11 >> spare;
    integer.is_negative = bits >= RAMET_SIGN_BIT;
    if (integer.magnitude << spare != parts.digits << 11) return kRefusedBucket;
  }
  return (i32)(murmur_of_integer(integer.magnitude, integer.is_negative, hashing.seed) %
               hashing.buckets);
}

RAMET_SHARED_END

#endif
