#include "io/text/text_layout.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "io/text/delimiter.h"
#include "io/text/head_rows.h"
#include "io/text/libsvm_parser.h"

namespace ramet {
namespace {

void refuse_binary(std::string_view head, const std::string& path) {
  const std::string_view first_line = head.substr(0, head.find_first_of("\r\n"));
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    fail(ErrorKind::kData, "{} is in UTF-16; set encoding=utf-16, or save it as UTF-8", path);
  }
  if (head.starts_with("PK\3\4") || first_line.find('\0') != std::string_view::npos) {
    fail(ErrorKind::kData,
         "{} is not UTF-8 text; save it as CSV, TSV or LibSVM, or name its encoding=", path);
  }
}

void skip_line(std::string_view head, TextLayout& layout) {
  const size_t end = head.find(layout.dialect.newline, layout.skipped_bytes);
  layout.skipped_bytes = end == std::string_view::npos ? head.size() : end + 1;
  ++layout.skipped_lines;
}

char choose_delimiter(std::string_view head, const std::string& path, const Config& config,
                      TextLayout& layout) {
  // Excel's way to state it.
  const std::string_view rest = head.substr(layout.skipped_bytes);
  const bool has_hint =
      rest.starts_with("sep=") && rest.size() > 5 && (rest[5] == '\r' || rest[5] == '\n');
  if (has_hint) skip_line(head, layout);
  static const std::map<std::string, char> named{
      {"comma", ','}, {"tab", '\t'}, {"semicolon", ';'}, {"pipe", '|'}, {"blank", kBlanks}};
  if (config.delimiter != "auto") return named.at(config.delimiter);
  const bool usable_hint = has_hint && std::ranges::any_of(named, [&](const auto& entry) {
                             return entry.second == rest[4];
                           });
  return usable_hint ? rest[4]
                     : find_delimiter(head.substr(layout.skipped_bytes), layout.dialect, path);
}

void take_header(const HeadRow& row, const std::string& path, TextLayout& layout) {
  layout.names = row.cells;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    if (row.faulty || !is_utf8(row.cells[column])) {
      fail(ErrorKind::kData, "{}:{}: the header {}", path, layout.skipped_lines + row.lines_after,
           row.faulty ? "has a stray quote" : kNotUtf8);
    }
  }
}

void describe_delimited(std::string_view head, const std::string& path, const Config& config,
                        const InputSchema* known, TextLayout& layout) {
  layout.dialect.has_quotes = config.quotes.value_or(true);
  layout.trusts_quotes = config.quotes.has_value();
  layout.dialect.delimiter = choose_delimiter(head, path, config, layout);
  HeadRows all_rows = read_head_rows(head.substr(layout.skipped_bytes), layout.dialect, path);
  if (all_rows.empty()) return;
  // NumPy writes its header as a comment.
  if (std::vector<std::string>& top = all_rows[0].cells;
      layout.dialect.delimiter == kBlanks && top[0] == "#" && top.size() > 1)
    top.erase(top.begin());

  std::span<const HeadRow> rows = all_rows;
  size_t above = config.skip_lines < 0 ? count_title_rows(rows) : 0;
  if (above > 0) {
    log(LogLevel::kInfo, "{}: skipping the title {}", path, in_quotes(rows[0].cells[0]));
  }
  rows = rows.subspan(above);
  const std::string place =
      fmt::format("{}:{}", path, layout.skipped_lines + rows[0].lines_before + 1);
  layout.columns = rows[0].cells.size();
  if (starts_with_header(rows, place, config, known)) {
    // A delimiter at the end of every line makes no column.
    const auto is_unused = [&](const HeadRow& row) {
      return row.cells.size() < layout.columns || row.cells[layout.columns - 1].empty();
    };
    while (layout.columns > 1 && std::ranges::all_of(rows, is_unused)) --layout.columns;
    take_header(rows[0], path, layout);
    layout.names.resize(layout.columns);
    rows = rows.subspan(1);
    ++above;
  }
  layout.padded_columns = usual_width(rows);
  for (size_t column = 0; column < layout.columns; ++column)
    layout.heads.push_back(census_of(rows, column));
  if (above > 0) {
    layout.skipped_bytes += all_rows[above - 1].end;
    layout.skipped_lines += all_rows[above - 1].lines_after;
  }
}

}  // namespace

NumberStyle find_number_style(const TextLayout& layout, std::span<const size_t> numeric_columns,
                              const std::string& path, const Config& config, char remembered) {
  if (const auto stated = stated_style(config.decimal_mark)) return *stated;
  CellCensus all;
  for (const size_t column : numeric_columns) {
    // Among words, 1,2 may be a list and 1.2 a version.
    const CellCensus& head = layout.heads[column];
    if (head.numbers * 10 >= head.present() * 9) all.add(head);
  }
  if (all.proofs_of_point > 0 && all.proofs_of_comma > 0) {
    fail(ErrorKind::kData,
         "{} has numbers with decimal points, and others with commas; set decimal_mark=point or "
         "comma, and list columns that are not numbers in categorical_feature",
         path);
  }
  if (all.number_style().certain) return all.number_style();
  const char delimiter = layout.dialect.delimiter;
  if (remembered != 0 && remembered != delimiter) return {remembered, true};
  return {delimiter == ';' || remembered != 0 ? '\0' : '.', false};
}

TextLayout find_text_layout(std::string_view head, const std::string& path, const Config& config,
                            const InputSchema* known) {
  refuse_binary(head, path);
  TextLayout layout;
  layout.skipped_bytes = head.size() - without_byte_order_mark(head).size();
  layout.dialect = {',', newline_of(head), false};
  for (int line = 0; line < config.skip_lines; ++line) skip_line(head, layout);
  layout.is_libsvm =
      config.data_format == "auto"
          ? config.delimiter == "auto" &&
                looks_like_libsvm(head.substr(layout.skipped_bytes), layout.dialect.newline)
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
