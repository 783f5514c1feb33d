#pragma once

#include <string>
#include <string_view>

namespace ramet {

// How a file writes numbers.
struct NumberStyle {
  char decimal_mark = '.';  // or 0 if the file gives no sign of it
  // Whether the mark was stated or is beyond doubt. Only then can 1,234 or 1.234 mean thousands.
  bool certain = false;
};

enum class CellKind {
  kMissing,
  kNumber,
  kWord,
  kAmbiguous,  // a number whose value depends on the decimal mark
  kDecorated,  // a number with something about it, such as $5 or 12%
};

struct Cell {
  CellKind kind;
  double value;  // NaN unless it is a number
};

// In a column of any type. `text` is trimmed.
bool is_missing(std::string_view text);

// Reads a trimmed cell of a numeric column.
Cell read_cell(std::string_view text, NumberStyle style);

// The decimal mark that a cell proves, or 0.
char proven_decimal_mark(std::string_view text);

// What is wrong with a cell that is no number.
std::string describe_bad_cell(std::string_view text, CellKind kind);

}  // namespace ramet
