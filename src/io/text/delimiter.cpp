#include "io/text/delimiter.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "io/text/head_rows.h"

namespace ramet {
namespace {

// The first rows of a file, cut at one of the possible delimiters.
struct Cut {
  Cut(std::string_view head, Dialect dialect, const std::string& path)
      : delimiter(dialect.delimiter), rows(read_head_rows(head, dialect, path)) {
    const size_t width = usual_width(rows);
    uneven_rows = std::ranges::count_if(rows, [&](const HeadRow& row) {
      // An empty last cell may be there or not.
      const size_t cells = row.cells.size();
      const bool lacks_last = cells + 1 == width && cells > 1 && rows.back().cells.back().empty();
      return row.faulty || (cells != width && !lacks_last);
    });
    is_possible = width > 1 && uneven_rows <= rows.size() / 2 + 1;
  }

  // Whether the other sign occurs only where it is plainly no delimiter.
  bool explains(char other) const {
    if (other == kBlanks) return true;
    return std::ranges::all_of(std::span(rows).subspan(1), [&](const HeadRow& row) {
      return std::ranges::all_of(row.cells, [&](const std::string& cell) {
        if (cell.find(other) == std::string::npos) return true;
        if (cell.front() == other || cell.back() == other) return false;
        // People put anything into a cell but a tab.
        return delimiter == '\t' || (other == ',' && kind_of_cell(cell) != CellKind::kWord);
      });
    });
  }

  char delimiter;
  HeadRows rows;
  size_t uneven_rows;
  bool is_possible;
};

// Blanks also part the words of a text, and a date from its time.
bool suits_blanks(const Cut& cut) {
  const auto is_number = [](const std::string& cell) {
    return kind_of_cell(cell) == CellKind::kNumber || kind_of_cell(cell) == CellKind::kAmbiguous;
  };
  return cut.is_possible && cut.uneven_rows * 10 <= cut.rows.size() + 9 &&
         std::ranges::any_of(cut.rows.back().cells, is_number) &&
         std::ranges::all_of(std::string_view(",;|"), [&](char c) { return cut.explains(c); });
}

}  // namespace

char find_delimiter(std::string_view head, Dialect dialect, const std::string& path) {
  std::vector<Cut> cuts;
  for (const char delimiter : {',', '\t', ';', '|', kBlanks}) {
    if (head.find(delimiter) == std::string_view::npos) continue;
    dialect.delimiter = delimiter;
    Cut cut(head, dialect, path);
    const bool has_tabs = std::ranges::count(cuts, '\t', &Cut::delimiter) > 0;
    if (delimiter == kBlanks ? !has_tabs && suits_blanks(cut) : cut.is_possible)
      cuts.push_back(std::move(cut));
  }
  if (cuts.empty()) return ',';

  const size_t fewest = std::ranges::min_element(cuts, {}, &Cut::uneven_rows)->uneven_rows;
  std::erase_if(cuts, [&](const Cut& cut) { return cut.uneven_rows > fewest; });
  // From the last, since blanks have explained the others already.
  const auto winner = std::find_if(cuts.rbegin(), cuts.rend(), [&](const Cut& cut) {
    return std::ranges::all_of(
        cuts, [&](const Cut& rival) { return &rival == &cut || cut.explains(rival.delimiter); });
  });
  if (winner != cuts.rend()) return winner->delimiter;
  fail(ErrorKind::kData, "{}: both {} and {} could separate the cells; set delimiter", path,
       in_quotes({&cuts[0].delimiter, 1}), in_quotes({&cuts[1].delimiter, 1}));
}

}  // namespace ramet
