#include "io/text/head_rows.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/error.h"
#include "common/text.h"
#include "io/column_choice.h"
#include "io/feature_match.h"

namespace ramet {
namespace {

constexpr NumberStyle kOpenStyle{0, false};

enum class Verdict { kHeader, kData, kInDoubt };

size_t filled_cells(const HeadRow& row) {
  return std::ranges::count_if(row.cells, [](const std::string& cell) { return !cell.empty(); });
}

// Such as 0,1,2,3: what pandas writes for columns that have no names.
bool counts_upwards(const HeadRow& row) {
  std::vector<double> numbers;
  for (const std::string& text : row.cells) {
    const Cell cell = read_cell(text, kOpenStyle);
    if (cell.kind == CellKind::kNumber) numbers.push_back(cell.value);
  }
  const auto breaks_run = [](double a, double b) { return b != a + 1; };
  return numbers.size() >= 4 && std::ranges::adjacent_find(numbers, breaks_run) == numbers.end();
}

// What the first cells of the columns say of their row.
struct Evidence {
  Evidence(const HeadRow& first, std::span<const HeadRow> body) {
    for (size_t column = 0; column < first.cells.size(); ++column) {
      const CellCensus below = census_of(body, column);
      if (below.is_mostly_words()) {
        weigh_word(first.cells[column], body, column);
      } else if (body.empty() || below.present() > 0) {
        above_values.count(first.cells[column], kOpenStyle);
      }
    }
  }

  // A name does not come back in its own column, though the values do.
  void weigh_word(const std::string& word, std::span<const HeadRow> body, size_t column) {
    std::map<std::string_view, size_t> counts;
    for (const HeadRow& row : body) {
      if (column < row.cells.size()) ++counts[row.cells[column]];
    }
    if (clean_word(word).empty()) return;
    const bool all_recur = std::ranges::all_of(counts, [](auto entry) { return entry.second > 2; });
    recurs = recurs || counts.contains(word);
    has_stranger = has_stranger || (counts.size() * 5 <= body.size() && !counts.contains(word));
    has_lone_stranger = has_lone_stranger || (all_recur && !counts.contains(word));
  }

  CellCensus above_values;  // of the cells above numbers, dates and times
  bool recurs = false;
  bool has_stranger = false;       // above a column of few words
  bool has_lone_stranger = false;  // above a column with no rare word
};

Verdict judge_first_row(std::span<const HeadRow> rows) {
  const auto body = rows.subspan(1);
  const Evidence evidence(rows[0], body);
  const size_t names = evidence.above_values.words;
  if (evidence.above_values.present() == names) {
    if (names > 0) return Verdict::kHeader;
    return evidence.recurs         ? Verdict::kData
           : evidence.has_stranger ? Verdict::kHeader
                                   : Verdict::kInDoubt;
  }
  if (body.empty()) return Verdict::kData;
  const bool is_odd = (evidence.has_lone_stranger && !evidence.recurs) ||
                      (counts_upwards(rows[0]) && !counts_upwards(body[0]));
  return names > 0 || is_odd ? Verdict::kInDoubt : Verdict::kData;
}

bool names_known_columns(const HeadRow& row, const InputSchema& known) {
  const ColumnMatch match = match_by_name(row.cells, known);
  const auto is_named = [&](size_t column) {
    return column != kNoColumn && !row.cells[column].empty();
  };
  const size_t matches = std::ranges::count_if(match.columns, is_named) +
                         std::ranges::count_if(match.labels, is_named);
  return matches * 2 > std::min(filled_cells(row), known.features);
}

// Before any cell is kept, since each takes many times its bytes.
void check_width(CellSplitter splitter, const std::string& path) {
  size_t cells = 0;
  do {
    splitter.next();
  } while (++cells <= kMostFeatures && !splitter.row_ended());
  if (cells > kMostFeatures)
    fail(ErrorKind::kData, "{} has more than the limit of {} columns", path, kMostFeatures);
}

}  // namespace

HeadRows read_head_rows(std::string_view text, Dialect dialect, const std::string& path) {
  constexpr size_t kMostRows = 1000;
  constexpr size_t kFewestRows = 8;
  constexpr size_t kEnoughCells = 30000;
  HeadRows rows;
  CellSplitter splitter(text, dialect);
  for (size_t cells = 0; !splitter.at_end() && rows.size() < kMostRows &&
                         (cells < kEnoughCells || rows.size() < kFewestRows);) {
    if (text.size() > kMostFeatures) check_width(splitter, path);
    HeadRow row;
    row.lines_before = splitter.lines_passed();
    do {
      row.cells.emplace_back(splitter.next());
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

CellCensus census_of(std::span<const HeadRow> rows, size_t column) {
  CellCensus census;
  for (const HeadRow& row : rows) {
    if (column < row.cells.size()) census.count(row.cells[column], kOpenStyle);
  }
  return census;
}

CellKind kind_of_cell(std::string_view text) { return read_cell(text, kOpenStyle).kind; }

// Titles are short rows that start with a word. They are skipped only if they cannot be data, or if
// a header follows them.
size_t count_title_rows(std::span<const HeadRow> rows) {
  constexpr size_t kMostTitles = 20;
  const size_t width = usual_width(rows);
  const auto may_be_title = [&](const HeadRow& row) {
    const bool sparse = filled_cells(row) * 2 <= width || row.cells.size() < width;
    return sparse && kind_of_cell(row.cells[0]) == CellKind::kWord;
  };
  size_t titles = 0;
  while (titles < kMostTitles && titles + 1 < rows.size() && may_be_title(rows[titles])) ++titles;
  if (titles == 0) return 0;

  const auto rest = rows.subspan(titles);
  if (rest.size() > 1 && judge_first_row(rest) == Verdict::kHeader) return titles;
  const CellCensus first_column = census_of(rest, 0);
  const bool starts_numeric = 2 * first_column.numbers >= first_column.present();
  const auto cannot_be_data = [&](const HeadRow& row) {
    return filled_cells(row) == 1 && (row.cells.size() != width || starts_numeric);
  };
  return std::ranges::all_of(rows.first(titles), cannot_be_data) ? titles : 0;
}

bool starts_with_header(std::span<const HeadRow> rows, const std::string& place,
                        const Config& config, const InputSchema* known) {
  if (config.header) return *config.header;
  if (known == nullptr && chooses_by_name(config)) return true;
  if (known != nullptr && known->has_names() && names_known_columns(rows[0], *known)) return true;
  const Verdict verdict = judge_first_row(rows);
  if (verdict == Verdict::kInDoubt) {
    const auto word = std::ranges::find(rows[0].cells, CellKind::kWord, kind_of_cell);
    fail(ErrorKind::kData,
         "{}: cannot tell whether this row{} is a header; set header=true or false", place,
         word == rows[0].cells.end() ? "" : fmt::format(", which holds {},", in_quotes(*word)));
  }
  return verdict == Verdict::kHeader;
}

}  // namespace ramet
