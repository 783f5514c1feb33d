#pragma once

#include <array>
#include <string_view>

#include "io/cells.h"
#include "io/dates.h"

namespace ramet {

// How many of a column's cells read in each way. Batches and ranks add theirs up.
struct CellCensus {
  // `text` is trimmed.
  void count(std::string_view text, NumberStyle style);
  void add(const CellCensus& other);

  size_t present() const { return numbers + dates + times + words; }
  bool is_mostly_words() const { return 2 * words > present(); }
  // The decimal mark that all cells agree on, if any proves one.
  NumberStyle number_style() const;
  // The only order under which all dates can be read, or else kUnknown.
  DateOrder date_order() const;

  // Each cell that is not missing is one of these.
  size_t numbers = 0;
  size_t dates = 0;
  size_t times = 0;
  size_t words = 0;

  size_t missing_marks = 0;  // that are missing only among numbers, such as ?
  // Among the numbers.
  size_t booleans = 0;
  size_t fractions = 0;
  size_t one_decimal = 0;
  size_t trailing_zeros = 0;
  size_t padded_codes = 0;
  size_t textual_codes = 0;  // that are not is_numeric_code
  size_t with_commas = 0;
  size_t doubtful = 0;  // such as $5, or 1,234 if the decimal mark is not certain
  size_t proofs_of_point = 0;
  size_t proofs_of_comma = 0;
  // Among the words.
  size_t quantities = 0;
  // For each DateOrder, the dates that cannot be read under it.
  std::array<size_t, 4> unread_dates{};
};

}  // namespace ramet
