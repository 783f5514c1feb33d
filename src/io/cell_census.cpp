#include "io/cell_census.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "common/text.h"

namespace ramet {
namespace {

void count_number(std::string_view text, double value, CellCensus& census) {
  const char mark = proven_decimal_mark(text);
  const bool has_fraction = value != std::floor(value) && !std::isnan(value);
  ++census.numbers;
  census.booleans += read_boolean(text) ? 1 : 0;
  census.fractions += has_fraction ? 1 : 0;
  census.one_decimal += has_fraction && text[text.size() - 2] == '.' ? 1 : 0;
  census.trailing_zeros += has_fraction && !is_plain_numeral(text) ? 1 : 0;
  census.padded_codes += is_zero_padded_code(text) ? 1 : 0;
  census.textual_codes += is_numeric_code(text, value) ? 0 : 1;
  census.with_commas += text.find(',') != std::string_view::npos ? 1 : 0;
  census.doubtful += std::isnan(value) ? 1 : 0;
  census.proofs_of_point += mark == '.' ? 1 : 0;
  census.proofs_of_comma += mark == ',' ? 1 : 0;
}

// Returns false if the text is no date under any order.
bool count_date(std::string_view text, CellCensus& census) {
  std::array<size_t, 4> unread{};
  if (!read_date(text, DateOrder::kUnknown)) {
    for (size_t order = 0; order < unread.size(); ++order)
      unread[order] = read_date(text, static_cast<DateOrder>(order)) ? 0 : 1;
  }
  if (std::ranges::count(unread, 0) == 0) return false;
  ++census.dates;
  std::ranges::transform(census.unread_dates, unread, census.unread_dates.begin(), std::plus());
  return true;
}

}  // namespace

void CellCensus::count(std::string_view text, NumberStyle style) {
  const Cell cell = read_cell(text, style);
  if (cell.kind == CellKind::kMissing) {
    missing_marks += clean_word(text).empty() ? 0 : 1;
    return;
  }
  if (cell.kind != CellKind::kWord && cell.kind != CellKind::kQuantity)
    return count_number(text, cell.value, *this);
  if (std::ranges::any_of(text, is_digit)) {
    if (count_date(text, *this)) return;
    if (read_time(text)) {
      ++times;
      return;
    }
  }
  ++words;
  quantities += cell.kind == CellKind::kQuantity ? 1 : 0;
}

void CellCensus::add(const CellCensus& other) {
  using Counts = std::array<size_t, sizeof(CellCensus) / sizeof(size_t)>;
  auto sums = std::bit_cast<Counts>(*this);
  std::ranges::transform(sums, std::bit_cast<Counts>(other), sums.begin(), std::plus());
  *this = std::bit_cast<CellCensus>(sums);
}

NumberStyle CellCensus::number_style() const {
  if ((proofs_of_point > 0) == (proofs_of_comma > 0)) return {};
  return {proofs_of_point > 0 ? '.' : ',', true};
}

DateOrder CellCensus::date_order() const {
  if (std::ranges::count(unread_dates, 0) != 1) return DateOrder::kUnknown;
  return static_cast<DateOrder>(std::ranges::find(unread_dates, 0) - unread_dates.begin());
}

}  // namespace ramet
