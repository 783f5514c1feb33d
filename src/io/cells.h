// What the text of a cell means, whether it comes from a file or from a frame.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ramet {

// How a file writes numbers.
struct NumberStyle {
  char decimal_mark = '.';  // or 0 if the file gives no sign of it
  // Whether the mark was stated or is beyond doubt. Only then can 1,234 or 1.234 mean thousands.
  bool certain = false;
};

// From a value of `decimal_mark`; nothing for `auto`.
inline std::optional<NumberStyle> stated_style(std::string_view name) {
  if (name == "auto") return std::nullopt;
  return NumberStyle{name == "point" ? '.' : ',', true};
}

enum class CellKind {
  kMissing,
  kNumber,
  kWord,
  kAmbiguous,  // a number whose value depends on the decimal mark
  kDecorated,  // a number with something about it, such as $5 or 12%
  kQuantity,   // a number with a unit, such as 2.5 kg
};

struct Cell {
  CellKind kind;
  double value;  // NaN unless it is a number
};

// Trimmed, and empty if it is missing in a column of any type.
std::string_view clean_word(std::string_view text);

// Reads a trimmed cell of a numeric column. Booleans are 0 and 1.
Cell read_cell(std::string_view text, NumberStyle style);

// The number that a word stands for, if C could have written it and a double holds it exactly.
// Booleans count.
std::optional<double> exact_number(std::string_view word);
// Whether a program could have written it from a number: 7 and 7.0, but neither 007 nor 7.50.
bool is_plain_numeral(std::string_view word);
// Whether a category that reads as this number loses nothing by being held as it.
inline bool is_numeric_code(std::string_view word, double number) {
  return is_plain_numeral(word) && number < 0x1p53 && number > -0x1p53;
}
// Whole numbers have neither a point nor an exponent. NaN gives no text.
std::string spelled(double number);
// Such as the postcode 02134. Shorter ones with a leading zero are months, days and clock times.
bool is_zero_padded_code(std::string_view text);
std::optional<bool> read_boolean(std::string_view text);

// The decimal mark that a cell proves, or 0.
char proven_decimal_mark(std::string_view text);

// What is wrong with a cell that is no number.
std::string describe_bad_cell(std::string_view text, CellKind kind);

}  // namespace ramet
