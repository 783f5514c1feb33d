#include "io/text/text_layout.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "io/text/head_rows.h"
#include "io/text/libsvm_parser.h"

namespace ramet {
namespace {

void refuse_binary(std::string_view head, const std::string& path) {
  const std::string_view first_line = head.substr(0, head.find_first_of("\r\n"));
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    fail(ErrorKind::kData, "{} is in UTF-16; save it as UTF-8", path);
  }
  if (head.starts_with("PK\3\4") || first_line.find('\0') != std::string_view::npos) {
    fail(ErrorKind::kData, "{} is not UTF-8 text; save it as CSV, TSV or LibSVM in UTF-8", path);
  }
}

void skip_line(std::string_view head, TextLayout& layout) {
  const size_t end = head.find(layout.newline, layout.skipped_bytes);
  layout.skipped_bytes = end == std::string_view::npos ? head.size() : end + 1;
  ++layout.skipped_lines;
}

// The delimiter under which rows are most regular and most numeric.
char find_delimiter(std::string_view text, char newline) {
  char best = ',';
  double best_score = 0;
  for (const char delimiter : {',', '\t', ';', '|'}) {
    const HeadRows rows = read_head_rows(text, delimiter, newline);
    const size_t width = usual_width(rows);
    if (width < 2) continue;
    double score = 0;
    for (const HeadRow& row : rows) {
      if (row.cells.size() != width || row.faulty) continue;
      const auto numbers = std::ranges::count_if(row.cells, [](const std::string& cell) {
        return read_cell(cell, {0, false}).kind != CellKind::kWord;
      });
      score += (1 + static_cast<double>(numbers) / static_cast<double>(width)) /
               static_cast<double>(rows.size());
    }
    // A delimiter that only the title holds would otherwise split a file of one column.
    if (score > std::max(best_score, 0.3)) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

char choose_delimiter(std::string_view head, const Config& config, TextLayout& layout) {
  // Excel's way to state it.
  const std::string_view rest = head.substr(layout.skipped_bytes);
  const bool has_hint =
      rest.starts_with("sep=") && rest.size() > 5 && (rest[5] == '\r' || rest[5] == '\n');
  if (has_hint) skip_line(head, layout);
  static const std::map<std::string, char> named{
      {"comma", ','}, {"tab", '\t'}, {"semicolon", ';'}, {"pipe", '|'}};
  if (config.delimiter != "auto") return named.at(config.delimiter);
  const bool usable_hint = has_hint && std::ranges::any_of(named, [&](const auto& entry) {
                             return entry.second == rest[4];
                           });
  return usable_hint ? rest[4] : find_delimiter(head.substr(layout.skipped_bytes), layout.newline);
}

NumberStyle find_number_style(const HeadRows& rows, char delimiter, const Config& config) {
  if (config.decimal_mark != "auto") return {config.decimal_mark == "point" ? '.' : ',', true};
  std::map<char, size_t> proofs;
  for (const HeadRow& row : rows) {
    for (const std::string& cell : row.cells) ++proofs[proven_decimal_mark(cell)];
  }
  if (proofs['.'] + proofs[','] > 0) return {proofs[','] > proofs['.'] ? ',' : '.', true};
  return {delimiter == ';' ? '\0' : '.', false};
}

void take_header(const HeadRow& row, const std::string& path, TextLayout& layout) {
  layout.names = row.cells;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    if (row.faulty || !is_utf8(row.cells[column])) {
      fail(ErrorKind::kData, "{}:{}: the header {}", path, layout.skipped_lines + row.lines_after,
           row.faulty ? "has a stray quote" : "is not UTF-8; save the file as UTF-8");
    }
  }
}

void describe_delimited(std::string_view head, const std::string& path, const Config& config,
                        const InputSchema* known, TextLayout& layout) {
  layout.delimiter = choose_delimiter(head, config, layout);
  const HeadRows all_rows =
      read_head_rows(head.substr(layout.skipped_bytes), layout.delimiter, layout.newline);
  if (all_rows.empty()) return;
  layout.numbers = find_number_style(all_rows, layout.delimiter, config);
  std::span<const HeadRow> rows = all_rows;
  size_t above = config.skip_lines < 0 ? count_title_rows(rows, layout.numbers) : 0;
  if (above > 0) {
    log(LogLevel::kInfo, "{}: skipping the title {}", path, in_quotes(rows[0].cells[0]));
  }
  rows = rows.subspan(above);
  const std::string place =
      fmt::format("{}:{}", path, layout.skipped_lines + rows[0].lines_before + 1);
  layout.columns = rows[0].cells.size();
  if (layout.columns > kMostFeatures) {
    fail(ErrorKind::kData, "{}: more than the limit of {} columns", place, kMostFeatures);
  }
  // A delimiter at the end of every line makes no column.
  const auto is_unused = [&](const HeadRow& row) {
    return row.cells.size() < layout.columns || row.cells[layout.columns - 1].empty();
  };
  const bool has_header = starts_with_header(rows, layout.numbers, place, config, known);
  const size_t fewest = has_header || known == nullptr ? 1 : known->features + 1;
  while (layout.columns > fewest && std::ranges::all_of(rows, is_unused)) --layout.columns;
  if (has_header) {
    take_header(rows[0], path, layout);
    layout.names.resize(layout.columns);
    rows = rows.subspan(1);
    ++above;
  }
  layout.padded_columns = usual_width(rows);
  for (size_t column = 0; column < layout.columns; ++column) {
    layout.looks_like_text.push_back(census_of(rows, column, layout.numbers).is_text());
  }
  if (above > 0) {
    layout.skipped_bytes += all_rows[above - 1].end;
    layout.skipped_lines += all_rows[above - 1].lines_after;
  }
}

}  // namespace

TextLayout find_text_layout(std::string_view head, const std::string& path, const Config& config,
                            const InputSchema* known) {
  refuse_binary(head, path);
  TextLayout layout;
  layout.skipped_bytes = head.size() - without_byte_order_mark(head).size();
  layout.newline = newline_of(head);
  for (int line = 0; line < config.skip_lines; ++line) skip_line(head, layout);
  layout.is_libsvm = config.data_format == "auto"
                         ? config.delimiter == "auto" &&
                               looks_like_libsvm(head.substr(layout.skipped_bytes), layout.newline)
                         : config.data_format == "libsvm";
  layout.has_query_ids = layout.is_libsvm && head.find("qid:") != std::string_view::npos;
  if (!layout.is_libsvm) {
    describe_delimited(head, path, config, known, layout);
  } else if (config.header.value_or(false)) {
    skip_line(head, layout);
  }
  return layout;
}

}  // namespace ramet
