#include "io/text/head_rows.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/error.h"
#include "common/text.h"
#include "io/column_choice.h"
#include "io/text/cell_splitter.h"

namespace ramet {
namespace {

enum class Verdict { kHeader, kData, kInDoubt };

size_t filled_cells(const HeadRow& row) {
  return std::ranges::count_if(row.cells, [](const std::string& cell) { return !cell.empty(); });
}

// Such as 0,1,2,3: what pandas writes for columns that have no names.
bool counts_upwards(const HeadRow& row, NumberStyle style) {
  std::vector<double> numbers;
  for (const std::string& text : row.cells) {
    const Cell cell = read_cell(text, style);
    if (cell.kind == CellKind::kNumber) numbers.push_back(cell.value);
  }
  const auto breaks_run = [](double a, double b) { return b != a + 1; };
  return numbers.size() >= 4 && std::ranges::adjacent_find(numbers, breaks_run) == numbers.end();
}

// In a table of words alone, a name does not come back in its own column, though the values do.
Verdict judge_words(const HeadRow& first, std::span<const HeadRow> body) {
  bool values_repeat = false;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    std::set<std::string_view> values;
    for (const HeadRow& row : body) {
      if (column < row.cells.size()) values.insert(row.cells[column]);
    }
    if (!first.cells[column].empty() && values.contains(first.cells[column])) return Verdict::kData;
    values_repeat = values_repeat || values.size() * 5 <= body.size();
  }
  return values_repeat ? Verdict::kHeader : Verdict::kInDoubt;
}

Verdict judge_first_row(std::span<const HeadRow> rows, NumberStyle style) {
  const HeadRow& first = rows[0];
  const auto body = rows.subspan(1);
  Census above_numbers;
  for (size_t column = 0; column < first.cells.size(); ++column) {
    const Census below = census_of(body, column, style);
    if (body.empty() || (below.numbers > 0 && !below.is_text())) {
      above_numbers.count(read_cell(first.cells[column], style).kind);
    }
  }
  if (above_numbers.numbers == 0) {
    return above_numbers.words > 0 ? Verdict::kHeader : judge_words(first, body);
  }
  if (body.empty()) return Verdict::kData;
  const bool numbered = counts_upwards(first, style) && !counts_upwards(body[0], style);
  return above_numbers.words > 0 || numbered ? Verdict::kInDoubt : Verdict::kData;
}

bool names_known_columns(const HeadRow& row, const InputSchema& known) {
  const std::set<std::string_view> names(known.feature_names.begin(), known.feature_names.end());
  const size_t matches = std::ranges::count_if(row.cells, [&](const std::string& cell) {
    return !cell.empty() && (names.contains(cell) || cell == known.label_name);
  });
  return matches * 2 > std::min(filled_cells(row), names.size());
}

}  // namespace

HeadRows read_head_rows(std::string_view text, char delimiter, char newline) {
  constexpr size_t kMostRows = 1000;
  constexpr size_t kFewestRows = 8;
  constexpr size_t kEnoughCells = 30000;
  HeadRows rows;
  CellSplitter splitter(text, delimiter, newline);
  for (size_t cells = 0; !splitter.at_end() && rows.size() < kMostRows &&
                         (cells < kEnoughCells || rows.size() < kFewestRows);) {
    HeadRow row;
    row.lines_before = splitter.lines_passed();
    do {
      const std::string_view cell = splitter.next();
      if (row.cells.size() <= kMostFeatures) row.cells.emplace_back(cell);
      row.faulty = row.faulty || splitter.fault() != nullptr;
    } while (!splitter.row_ended());
    row.end = splitter.position() - text.data();
    row.lines_after = splitter.lines_passed();
    cells += row.cells.size();
    if (filled_cells(row) > 0) rows.push_back(std::move(row));
  }
  return rows;
}

size_t usual_width(std::span<const HeadRow> rows) {
  std::map<size_t, size_t> counts;
  size_t usual = 0;
  for (const HeadRow& row : rows) {
    if (++counts[row.cells.size()] >= counts[usual]) usual = row.cells.size();
  }
  return usual;
}

Census census_of(std::span<const HeadRow> rows, size_t column, NumberStyle style) {
  Census census;
  for (const HeadRow& row : rows) {
    if (column < row.cells.size()) census.count(read_cell(row.cells[column], style).kind);
  }
  return census;
}

// Titles are short rows that start with a word. They are skipped only if they cannot be data, or if
// a header follows them.
size_t count_title_rows(std::span<const HeadRow> rows, NumberStyle style) {
  constexpr size_t kMostTitles = 20;
  const size_t width = usual_width(rows);
  const auto may_be_title = [&](const HeadRow& row) {
    const bool sparse = filled_cells(row) * 2 <= width || row.cells.size() < width;
    return sparse && read_cell(row.cells[0], style).kind == CellKind::kWord;
  };
  size_t titles = 0;
  while (titles < kMostTitles && titles + 1 < rows.size() && may_be_title(rows[titles])) ++titles;
  if (titles == 0) return 0;
  const auto rest = rows.subspan(titles);
  if (rest.size() > 1 && judge_first_row(rest, style) == Verdict::kHeader) return titles;
  const bool starts_numeric = !census_of(rest, 0, style).is_text();
  const auto cannot_be_data = [&](const HeadRow& row) {
    return filled_cells(row) == 1 && (row.cells.size() != width || starts_numeric);
  };
  return std::ranges::all_of(rows.first(titles), cannot_be_data) ? titles : 0;
}

bool starts_with_header(std::span<const HeadRow> rows, NumberStyle style, const std::string& place,
                        const Config& config, const InputSchema* known) {
  if (config.header) return *config.header;
  if (known == nullptr && chooses_by_name(config)) return true;
  if (known != nullptr && known->has_names() && names_known_columns(rows[0], *known)) return true;
  const Verdict verdict = judge_first_row(rows, style);
  if (verdict == Verdict::kInDoubt) {
    const auto word = std::ranges::find_if(rows[0].cells, [&](const std::string& cell) {
      return read_cell(cell, style).kind == CellKind::kWord;
    });
    fail(ErrorKind::kData,
         "{}: cannot tell whether this row{} is a header; set header=true or false", place,
         word == rows[0].cells.end() ? "" : fmt::format(", which holds {},", in_quotes(*word)));
  }
  return verdict == Verdict::kHeader;
}

}  // namespace ramet
