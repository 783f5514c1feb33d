#include "io/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "common/text.h"
#include "math/words.h"

namespace ramet {
namespace {

constexpr size_t kLongestNumber = 400;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

// Spells the typographic signs that spreadsheets put in numbers in ASCII.
std::string in_ascii(std::string_view cell) {
  std::string text(cell);
  if (std::ranges::all_of(text, [](char c) { return static_cast<u8>(c) < 0x80; })) return text;
  replace_all(text, "\u2212", "-");
  for (const std::string_view blank : {"\u00A0", "\u202F", "\u2009"}) replace_all(text, blank, " ");
  replace_all(text, "\u2019", "'");
  for (const std::string_view sign : {"€", "£", "¥", "₹"}) replace_all(text, sign, "$");
  return text;
}

// A number as C writes it. One beyond the range of doubles reads as infinity or zero.
std::optional<double> plain_number(std::string_view text) {
  if (const auto number = parse_number<double>(text)) return number;
  const size_t e = text.find_first_of("eE");
  if (e == std::string_view::npos) return std::nullopt;
  const auto mantissa = parse_number<double>(text.substr(0, e));
  const auto exponent = parse_number<i16>(text.substr(e + 1));
  if (!mantissa || !exponent) return std::nullopt;
  return *exponent < 0 ? 0 : *mantissa * std::numeric_limits<double>::infinity();
}

// Removes the separators from a whole part such as 12,345,678. Returns false if it has none, or if
// they do not part groups of three digits.
bool remove_groups(std::string& text, char separator, char decimal_mark) {
  const size_t begin = text[0] == '-' || text[0] == '+' ? 1 : 0;
  const size_t end = std::min(text.find(decimal_mark), text.size());
  if (end < begin + 5 || text[begin] == '0' || (end - begin) % 4 == 0) return false;
  for (size_t i = begin; i < end; ++i) {
    if ((end - i) % 4 == 0 ? text[i] != separator : !is_digit(text[i])) return false;
  }
  for (size_t i = end; i >= begin + 5; i -= 4) text.erase(i - 4, 1);
  return true;
}

std::optional<double> number_with_mark(std::string text, char mark, bool other_mark_groups) {
  const char other = mark == '.' ? ',' : '.';
  if (!remove_groups(text, ' ', mark) && !remove_groups(text, '\'', mark) && other_mark_groups) {
    remove_groups(text, other, mark);
  }
  if (text.find(other) != std::string::npos) return std::nullopt;
  std::ranges::replace(text, mark, '.');
  return plain_number(text);
}

// What a cell means under each decimal mark.
struct Readings {
  explicit Readings(const std::string& text)
      : with_point(number_with_mark(text, '.', true)),
        with_comma(number_with_mark(text, ',', true)) {}

  std::optional<double> with_point;
  std::optional<double> with_comma;
};

bool is_decorated(std::string text) {
  if (text.find_first_of("$%(") == std::string::npos && !text.ends_with('-')) return false;
  std::erase_if(text,
                [](char c) { return c == '$' || c == '%' || c == '(' || c == ')' || c == ' '; });
  if (text.ends_with('-')) text.pop_back();
  if (text.empty()) return false;
  const Readings readings(text);
  return readings.with_point || readings.with_comma;
}

// Without a blank or a fraction it may as well be a code, such as 12A.
bool is_quantity(std::string_view text) {
  constexpr size_t kLongestUnit = 8;
  const size_t end = std::min(text.find_first_not_of("-0123456789.,"), text.size());
  const std::string_view unit = trim(text.substr(end));
  if (end == 0 || !is_digit(text[end - 1]) || unit.empty() || unit.size() > kLongestUnit)
    return false;
  return unit.find_first_of("0123456789 ") == std::string_view::npos &&
         (text[end] == ' ' || text.substr(0, end).find_first_of(".,") != std::string_view::npos);
}

// What statistics packages, databases and spreadsheets write for an absent number. Among words,
// these may be values like any other.
bool is_missing_number(std::string_view text) {
  static constexpr std::string_view kMarks[] = {"None",    "?",       ".",     "-",     "--",
                                                "\\N",     "<NA>",    "NaT",   "#NUM!", "#REF!",
                                                "#DIV/0!", "#VALUE!", "#NULL!"};
  return clean_word(text).empty() || std::ranges::find(kMarks, text) != std::end(kMarks);
}

bool could_be_number(std::string_view text) {
  const bool starts_with_letter = (text[0] | 0x20) >= 'a' && (text[0] | 0x20) <= 'z';
  return !starts_with_letter && text.size() <= kLongestNumber;
}

}  // namespace

std::string_view clean_word(std::string_view text) {
  const WordBounds word = clean_bounds(reinterpret_cast<const u8*>(text.data()), text.size());
  return text.substr(word.begin, word.end - word.begin);
}

std::optional<bool> read_boolean(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const std::string word = lower_case(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

Cell read_cell(std::string_view text, NumberStyle style) {
  const auto number = [](double value) {
    return Cell{std::isnan(value) ? CellKind::kMissing : CellKind::kNumber, value};
  };
  const bool has_point = text.find('.') != std::string_view::npos;
  if (style.decimal_mark == '.' || !has_point) {
    if (const auto value = parse_number<double>(text)) return number(*value);
  }
  if (is_missing_number(text)) return number(kNaN);
  if (const auto truth = read_boolean(text)) return number(*truth ? 1 : 0);
  if (!could_be_number(text)) return {CellKind::kWord, kNaN};

  const std::string ascii = in_ascii(text);
  if (style.decimal_mark != 0) {
    if (const auto value = number_with_mark(ascii, style.decimal_mark, style.certain)) {
      return number(*value);
    }
  }
  const auto [point, comma] = Readings(ascii);
  // Points that only group, as in 192.168.100.200, make a number only where the mark is a comma.
  const bool is_dotted = comma && !point && text.find(',') == std::string_view::npos;
  if ((!point && !comma) || (is_dotted && style.decimal_mark == '.')) {
    if (is_decorated(ascii)) return {CellKind::kDecorated, kNaN};
    return {is_quantity(ascii) ? CellKind::kQuantity : CellKind::kWord, kNaN};
  }
  const bool contradicts = style.certain || (style.decimal_mark == '.' && !point);
  if (contradicts || is_dotted || (point && comma && *point != *comma))
    return {CellKind::kAmbiguous, kNaN};
  return number(point ? *point : comma.value_or(kNaN));
}

std::optional<double> exact_number(std::string_view word) {
  if (const auto truth = read_boolean(word)) return *truth ? 1 : 0;
  const std::optional<double> number = parse_number<double>(word);
  return number && std::abs(*number) < 0x1p53 ? number : std::nullopt;
}

bool is_plain_numeral(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  const size_t mark = word.find_first_of(".,");
  const bool has_leading_zero = word.size() > 1 && word[0] == '0' && is_digit(word[1]);
  const bool has_trailing_zero = mark != std::string_view::npos && word.size() > mark + 2 &&
                                 word.back() == '0' && word.find_first_of("eE") > word.size();
  return !has_leading_zero && !has_trailing_zero;
}

std::string spelled(double number) {
  if (std::isnan(number)) return {};
  const bool is_whole = number == std::floor(number) && std::abs(number) < 0x1p64;
  return is_whole ? fmt::format("{:.0f}", number + 0.0) : fmt::format("{}", number);
}

bool is_zero_padded_code(std::string_view text) {
  return text.size() >= 5 && text[0] == '0' && std::ranges::all_of(text, is_digit);
}

char proven_decimal_mark(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos || !could_be_number(text)) return 0;
  const auto [point, comma] = Readings(in_ascii(text));
  if (point.has_value() == comma.has_value()) return 0;
  if (point) return '.';
  return text.find(',') == std::string_view::npos ? '\0' : ',';
}

std::string describe_bad_cell(std::string_view text, CellKind kind) {
  if (kind == CellKind::kAmbiguous) {
    return fmt::format(
        "the decimal mark of {} is in doubt; set decimal_mark=point or comma if it is "
        "the same throughout the file",
        in_quotes(text));
  }
  return fmt::format("{} is not a {}number", in_quotes(text),
                     kind == CellKind::kWord ? "" : "plain ");
}

}  // namespace ramet
