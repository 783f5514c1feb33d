#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/integers.h"

namespace ramet {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Without blanks at either end, no-break spaces included.
std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
std::string lower_case(std::string_view text);
bool is_utf8(std::string_view text);

// Empty text has no parts.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

// With control characters, and the bytes of text that is not UTF-8, written as \x0a.
std::string escaped(std::string_view text);
// Users' text for a message: in quotes, shortened, and escaped.
std::string in_quotes(std::string_view text);

// Users' text for a CSV file, in quotes. An apostrophe keeps a spreadsheet from running it as a
// formula.
std::string quoted_csv_cell(std::string_view text);
// The same, unless it is a plain word.
std::string csv_cell(std::string_view text);

// The whole of `text` as a number, in any locale.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Appends the shortest text that reads back as the same number.
template <typename Number>
void append_number(std::string& text, Number value) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
}

template <typename Numbers>
std::string join_numbers(const Numbers& numbers, char separator) {
  std::string text;
  for (const auto number : numbers) {
    if (!text.empty()) text += separator;
    append_number(text, number);
  }
  return text;
}

// The candidate that is fewest edits from `word`, if any is close enough to be a slip for it.
std::optional<std::string_view> nearest_word(std::string_view word,
                                             std::span<const std::string_view> candidates);

}  // namespace ramet
