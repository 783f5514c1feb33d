// Cuts UTF-8 text into words and hashes them. The rules are part of the model format, so they are
// written out here, and do not follow the Unicode tables of some library.
//
// Case and accents do not count in Latin, Greek and Cyrillic. In scripts that have no blanks
// between words, each character is a word, and so is each emoji, currency sign and one of ! ? # @ %
// &.
#ifndef RAMET_MATH_TEXT_TOKENS_H
#define RAMET_MATH_TEXT_TOKENS_H

#include "math/murmur.h"

RAMET_SHARED_BEGIN

// Moves `*at` past one character. A byte that starts none stands for itself.
RAMET_FUNCTION u32 next_character(const u8* text, u64 length, u64* at) {
  const u32 lead = text[(*at)++];
  const u32 more = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  if (more == 0 || length - *at < more) return lead;
  u32 character = lead & (0x3fU >> more);
  for (u32 i = 0; i < more; ++i) {
    if ((text[*at + i] & 0xc0) != 0x80) return lead;
    character = character << 6 | (text[*at + i] & 0x3f);
  }
  *at += more;
  return character;
}

RAMET_FUNCTION bool is_within(u32 character, u32 first, u32 last) {
  return character - first <= last - first;
}

RAMET_FUNCTION u32 folded_greek(u32 c) {
  switch (c) {
    case 0x386:
    case 0x3ac: return 0x3b1;
    case 0x388:
    case 0x3ad: return 0x3b5;
    case 0x389:
    case 0x3ae: return 0x3b7;
    case 0x38a:
    case 0x390:
    case 0x3aa:
    case 0x3af:
    case 0x3ca: return 0x3b9;
    case 0x38c:
    case 0x3cc: return 0x3bf;
    case 0x38e:
    case 0x3ab:
    case 0x3b0:
    case 0x3cb:
    case 0x3cd: return 0x3c5;
    case 0x38f:
    case 0x3ce: return 0x3c9;
    case 0x3c2: return 0x3c3;  // the final sigma
    default: return is_within(c, 0x391, 0x3a9) ? c + 0x20 : c;
  }
}

// In lower case, and without its accent.
RAMET_FUNCTION u32 folded_character(u32 c) {
  // From U+00C0 and from U+1EA0, which is Vietnamese. A blank stands for a sign.
  const char* latin =
      "aaaaaaaceeeeiiiidnooooo ouuuuytsaaaaaaaceeeeiiiidnooooo ouuuuyty"
      "aaaaaaccccccccddddeeeeeeeeeegggggggghhhhiiiiiiiiiiiijjkkklllllll"
      "lllnnnnnnnnnoooooooorrrrrrssssssssttttttuuuuuuuuuuuuwwyyyzzzzzzs";
  const char* vietnamese = "aaaaaaaaaaaaeeeeeeeeiioooooooooooouuuuuuuyyyy";
  if (is_within(c, 0xff01, 0xff5e)) c -= 0xfee0;  // full-width ASCII
  if (c < 0xc0) return is_within(c, 'A', 'Z') ? c + 0x20 : c;
  if (c < 0x180) return (u32)latin[c - 0xc0];
  if (is_within(c, 0x1ea0, 0x1ef9)) return (u32)vietnamese[(c - 0x1ea0) / 2];
  if (is_within(c, 0x1a0, 0x1a1)) return 'o';
  if (is_within(c, 0x1af, 0x1b0)) return 'u';
  if (is_within(c, 0x218, 0x21b)) return c < 0x21a ? 's' : 't';
  if (is_within(c, 0x386, 0x3ce)) return folded_greek(c);
  if (is_within(c, 0x400, 0x42f)) c += c < 0x410 ? 0x50 : 0x20;
  return c == 0x439 ? 0x438 : c == 0x451 ? 0x435 : c == 0x457 ? 0x456 : c;
}

enum { kBetweenWords, kInWord, kWholeWord, kInvisible };

// Of a folded character.
RAMET_FUNCTION u32 kind_of_character(u32 c) {
  if (is_within(c, 'a', 'z') || is_within(c, '0', '9')) return kInWord;
  // Apostrophes, the soft hyphen, combining accents, joiners, and selectors of a glyph.
  if (c == '\'' || c == 0x2019 || c == 0xad || is_within(c, 0x300, 0x36f) ||
      is_within(c, 0x200c, 0x200d) || is_within(c, 0xfe00, 0xfe0f))
    return kInvisible;
  if (c == '!' || c == '?' || c == '@' || is_within(c, '#', '&') || is_within(c, 0xa2, 0xa5))
    return kWholeWord;
  // The blanks and stops of Latin, Arabic, Indic and East Asian text.
  if (c < 0xc0 || c == 0x60c || c == 0x61b || c == 0x61f || c == 0x6d4 ||
      is_within(c, 0x964, 0x965) || is_within(c, 0x2000, 0x206f) || is_within(c, 0x3000, 0x3004) ||
      is_within(c, 0x3008, 0x3020) || is_within(c, 0xff5f, 0xff65) || c == 0xfeff)
    return kBetweenWords;
  // Thai to Myanmar, Khmer, symbols, kana and ideographs, and emoji.
  const bool stands_alone = is_within(c, 0xe00, 0x109f) || is_within(c, 0x1780, 0x17ff) ||
                            is_within(c, 0x20a0, 0x2bff) || is_within(c, 0x2e80, 0x9fff) ||
                            is_within(c, 0xf900, 0xfaff) || c >= 0x1f000;
  return stands_alone ? kWholeWord : kInWord;
}

// Start it with zeros.
typedef struct {
  u64 at;
  u64 words;  // so far
  u32 last_word;
} TokenReader;

// Gives the hash of the next word and, unless it is the first, that of the pair which it ends.
// Returns how many tokens that is: 0 at the end of the text.
RAMET_FUNCTION u32 next_tokens(const u8* text, u64 length, TokenReader* reader, u32* tokens) {
  u32 state = 0;
  u32 characters = 0;
  while (reader->at < length) {
    u64 end = reader->at;
    const u32 character = folded_character(next_character(text, length, &end));
    const u32 kind = kind_of_character(character);
    if (characters > 0 && (kind == kBetweenWords || kind == kWholeWord)) break;
    reader->at = end;
    if (kind == kBetweenWords || kind == kInvisible) continue;
    state = murmur_step(state, character);
    ++characters;
    if (kind == kWholeWord) break;
  }
  if (characters == 0) return 0;
  tokens[0] = murmur_finish(state, 0, 4 * characters);
  tokens[1] = murmur_finish(murmur_step(reader->last_word, tokens[0]), 0, 8);
  reader->last_word = tokens[0];
  return reader->words++ == 0 ? 1 : 2;
}

RAMET_SHARED_END

#endif
