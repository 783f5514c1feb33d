#include "io/text/cells.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "common/text.h"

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
  if (text.find_first_of("$%(") == std::string::npos && text.back() != '-') return false;
  std::erase_if(text,
                [](char c) { return c == '$' || c == '%' || c == '(' || c == ')' || c == ' '; });
  if (text.ends_with('-')) text.pop_back();
  if (text.empty()) return false;
  const Readings readings(text);
  return readings.with_point || readings.with_comma;
}

bool could_be_number(std::string_view text) {
  const bool starts_with_letter = (text[0] | 0x20) >= 'a' && (text[0] | 0x20) <= 'z';
  return !starts_with_letter && text.size() <= kLongestNumber;
}

}  // namespace

bool is_missing(std::string_view text) {
  if (text.empty()) return true;
  if (text.size() > 4 || ((text[0] | 0x20) != 'n' && text[0] != '#')) return false;
  const std::string word = lower_case(text);
  return word == "na" || word == "nan" || word == "null" || word == "n/a" || word == "#n/a";
}

Cell read_cell(std::string_view text, NumberStyle style) {
  if (is_missing(text) || text == "None" || text == "?") return {CellKind::kMissing, kNaN};
  const auto number = [](double value) {
    return Cell{std::isnan(value) ? CellKind::kMissing : CellKind::kNumber, value};
  };
  if (style.decimal_mark == '.' || text.find('.') == std::string_view::npos) {
    if (const auto value = parse_number<double>(text)) return number(*value);
  }
  if (!could_be_number(text)) return {CellKind::kWord, kNaN};
  const std::string ascii = in_ascii(text);
  if (style.decimal_mark != 0) {
    if (const auto value = number_with_mark(ascii, style.decimal_mark, style.certain)) {
      return number(*value);
    }
  }
  const auto [point, comma] = Readings(ascii);
  if (!point && !comma) return {is_decorated(ascii) ? CellKind::kDecorated : CellKind::kWord, kNaN};
  if (style.certain || (point && comma && *point != *comma)) return {CellKind::kAmbiguous, kNaN};
  return number(point ? *point : comma.value_or(kNaN));
}

char proven_decimal_mark(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos || !could_be_number(text)) return 0;
  const auto [point, comma] = Readings(in_ascii(text));
  if (point.has_value() == comma.has_value()) return 0;
  return point ? '.' : ',';
}

std::string describe_bad_cell(std::string_view text, CellKind kind) {
  if (kind == CellKind::kAmbiguous) {
    return fmt::format(
        "the decimal mark of {} is in doubt; set decimal_mark=point or comma if it is "
        "the same throughout the file",
        in_quotes(text));
  }
  return fmt::format("{} is not a {}number", in_quotes(text),
                     kind == CellKind::kDecorated ? "plain " : "");
}

}  // namespace ramet
