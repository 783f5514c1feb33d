#include "io/text/total_row.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/text.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

// `values` are this rank's, and end with the last row if it has that.
bool ends_in_sum(std::span<const double> values, bool has_last_row, Collective& collective) {
  constexpr double kRounding = 1e-3;
  const auto others = values.first(values.size() - (has_last_row ? 1 : 0));
  const double last = sum_over_rows(has_last_row ? 1 : 0, [&](size_t) {
                        return std::isfinite(values.back()) ? values.back() : 0;
                      }).total(collective);
  if (last == 0 || collective.any(std::ranges::find(others, last) != others.end())) return false;
  const double sum = sum_over_rows(others.size(), [&](size_t row) {
                       return std::isfinite(others[row]) ? others[row] : 0;
                     }).total(collective);
  return std::abs(sum - last) <= kRounding * std::abs(last);
}

bool says_total(const RowBatch& batch, size_t column) {
  const std::string word = lower_case((*batch.text(column))[batch.rows() - 1]);
  return word.find("total") != std::string::npos || word.starts_with("sum");
}

}  // namespace

void refuse_total_row(const Table& table, Collective& collective) {
  constexpr size_t kFewestRows = 10;
  const size_t rows = table.rows();
  const size_t all_rows = collective.total(rows);
  const bool has_last_row = collective.total_before(rows) + rows == all_rows && rows > 0;
  if (all_rows < kFewestRows ||
      !ends_in_sum(std::span(table.targets.labels).first(rows), has_last_row, collective))
    return;

  std::vector<double> values(rows);
  for (const size_t column : table.columns) {
    if (column == kNoColumn) continue;
    bool agrees = false;
    if (collective.any(table.holds_text(column))) {
      agrees = collective.any(has_last_row && says_total(*table.batches.back(), column));
    } else {
      for (double* next = values.data(); const auto& batch : table.batches)
        batch->read_numbers(column, 0, {std::exchange(next, next + batch->rows()), batch->rows()});
      agrees = ends_in_sum(values, has_last_row, collective);
    }
    if (agrees && has_last_row) {
      fail(ErrorKind::kData, "{}: this last row holds the totals of the others; remove it",
           table.targets.locate_label(rows - 1, 0));
    }
  }
}

}  // namespace ramet
