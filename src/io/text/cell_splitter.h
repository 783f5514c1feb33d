#pragma once

#include <string>
#include <string_view>

#include "common/integers.h"

namespace ramet {

inline constexpr char kBlanks = ' ';  // as a delimiter: any run of spaces and tabs

// How delimited text is cut into rows and cells.
struct Dialect {
  char delimiter = ',';
  char newline = '\n';  // with or without a carriage return before it
  bool has_quotes = true;
};

// Walks delimited text cell by cell. A quote opens only at the start of a cell, and two in a row
// stand for one. A cell that merely starts with a quoted word is taken as it stands.
class CellSplitter {
 public:
  CellSplitter(std::string_view text, Dialect dialect)
      : at_(text.data()),
        end_(text.data() + text.size()),
        delimiter_(dialect.delimiter),
        newline_(dialect.newline),
        has_quotes_(dialect.has_quotes) {}

  bool at_end() const { return at_ == end_; }
  const char* position() const { return at_; }
  size_t lines_passed() const { return lines_; }
  bool row_ended() const { return row_ended_; }
  // What was wrong with the quotes of the last cell, or null.
  const char* fault() const { return fault_; }

  // The next cell, unquoted and trimmed. It is valid until the next call.
  std::string_view next();
  // Takes the next cell only if it is nothing but a number as C writes it, with no leading zero.
  bool next_number(double& value);

 private:
  std::string_view read_quoted();
  bool ends_cell(char c) const {
    return c == delimiter_ || c == newline_ || (c == '\t' && delimiter_ == kBlanks);
  }
  void pass_separator();

  const char* at_;
  const char* end_;
  char delimiter_;
  char newline_;
  bool has_quotes_;
  size_t lines_ = 0;
  bool row_ended_ = true;
  const char* fault_ = nullptr;
  std::string unescaped_;
};

// Where the last whole row of `text` ends, or 0.
size_t end_of_last_row(std::string_view text, Dialect dialect);

}  // namespace ramet
