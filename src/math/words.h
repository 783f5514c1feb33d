// What counts as the same word, in files, in frames, on devices and in generated code.
#ifndef RAMET_MATH_WORDS_H
#define RAMET_MATH_WORDS_H

#include "math/portable.h"

RAMET_SHARED_BEGIN

typedef struct {
  u64 begin;
  u64 end;
} WordBounds;

RAMET_FUNCTION bool is_blank_byte(u8 c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

RAMET_FUNCTION bool is_no_break_space(RAMET_GLOBAL const u8* bytes) {
  return bytes[0] == 0xC2 && bytes[1] == 0xA0;
}

// Without blanks at either end.
RAMET_FUNCTION WordBounds trimmed_bounds(RAMET_GLOBAL const u8* bytes, u64 length) {
  WordBounds word = {0, length};
  while (word.begin < word.end) {
    const bool has_two = word.end - word.begin > 1;
    if (is_blank_byte(bytes[word.begin])) {
      word.begin += 1;
    } else if (is_blank_byte(bytes[word.end - 1])) {
      word.end -= 1;
    } else if (has_two && is_no_break_space(bytes + word.begin)) {
      word.begin += 2;
    } else if (has_two && is_no_break_space(bytes + word.end - 2)) {
      word.end -= 2;
    } else {
      break;
    }
  }
  return word;
}

// Whether a trimmed word is empty, or NA, NaN, N/A, #N/A or null in any case.
RAMET_FUNCTION bool is_missing_word(RAMET_GLOBAL const u8* bytes, u64 length) {
  if (length > 4) return false;
  u32 letters = 1;  // so that leading zero bytes count, in words of up to three
  for (u64 i = 0; i < length; ++i)
    letters = letters << 8 | (bytes[i] >= 'A' && bytes[i] <= 'Z' ? bytes[i] | 0x20 : bytes[i]);
  if (length == 4) return letters == 0x6E756C6CU /* null */ || letters == 0x236E2F61U /* #n/a */;
  return length == 0 || letters == 0x016E61U /* na */ || letters == 0x016E616EU /* nan */ ||
         letters == 0x016E2F61U /* n/a */;
}

// Trimmed, and empty if it stands for a missing value.
RAMET_FUNCTION WordBounds clean_bounds(RAMET_GLOBAL const u8* bytes, u64 length) {
  WordBounds word = trimmed_bounds(bytes, length);
  if (is_missing_word(bytes + word.begin, word.end - word.begin)) word.end = word.begin;
  return word;
}

RAMET_SHARED_END

#endif
