#include "io/text/delimited_parser.h"

#include <cmath>

#include "common/error.h"
#include "common/text.h"
#include "io/text/cell_splitter.h"
#include "io/text/packed_numbers.h"

namespace ramet {
namespace {

class DelimitedBatch final : public TextBatch {
 public:
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    numbers[column].read(first, values);
  }
  const TextColumn* text(size_t column) const override { return texts[column].get(); }

  std::vector<PackedNumbers> numbers;
  std::vector<std::unique_ptr<TextColumn>> texts;
};

class DelimitedParser {
 public:
  DelimitedParser(const TextBlock& block, const std::string& path, const TextLayout& layout,
                  std::span<const CellType> types)
      : block_(block),
        path_(path),
        layout_(layout),
        types_(types),
        splitter_(block.text, layout.dialect),
        values_(types.size()) {
    for (const CellType type : types) {
      const bool is_text = type >= CellType::kText;
      batch_->texts.push_back(is_text ? std::make_unique<TextColumn>() : nullptr);
    }
  }

  std::unique_ptr<TextBatch> parse() {
    while (!splitter_.at_end()) {
      if (!skip_blank_row()) parse_row();
    }
    for (const std::vector<double>& column : values_) batch_->numbers.emplace_back(column);
    return std::move(batch_);
  }

 private:
  // Spreadsheets write an empty row as its delimiters alone.
  bool skip_blank_row() {
    if (is_digit(*splitter_.position())) return false;
    CellSplitter ahead = splitter_;
    size_t cells = 0;
    do {
      if (!ahead.next().empty() || ahead.fault() != nullptr) return false;
      ++cells;
    } while (!ahead.row_ended());
    if (layout_.keeps_empty_rows && has_right_width(cells)) {
      ++batch_->empty_rows;
      return false;
    }
    splitter_ = ahead;
    return true;
  }

  bool has_right_width(size_t cells) const {
    return cells == types_.size() || (cells > types_.size() && cells == layout_.padded_columns);
  }

  // Whether each line of the text would be a whole row, if quotes meant nothing.
  bool holds_whole_rows(std::string_view text) const {
    Dialect unquoted = layout_.dialect;
    unquoted.has_quotes = false;
    for (CellSplitter splitter(text, unquoted); !splitter.at_end();) {
      size_t column = 0;
      do {
        const bool is_word = read_cell(splitter.next(), layout_.numbers).kind == CellKind::kWord;
        if (is_word && column < types_.size() && layout_.heads[column].numbers > 0 &&
            layout_.heads[column].words == 0)
          return false;
        ++column;
      } while (!splitter.row_ended());
      if (!has_right_width(column)) return false;
    }
    return true;
  }

  void parse_row() {
    line_ = block_.first_line + splitter_.lines_passed();
    batch_->lines.push_back(line_);
    const char* start = splitter_.position();
    size_t cells = 0;
    size_t filled = 0;  // empty cells past the last column do not count
    do {
      if (cells < types_.size()) {
        parse_cell(cells);
        filled = cells + 1;
      } else if (!next_text(cells).empty()) {
        filled = cells + 1;
      }
      ++cells;
    } while (!splitter_.row_ended());
    const u64 next_line = block_.first_line + splitter_.lines_passed();
    const bool has_line_break =
        next_line > line_ + 1 ||
        (next_line > line_ && splitter_.at_end() && block_.text.back() != layout_.dialect.newline);
    if (has_line_break && !layout_.trusts_quotes &&
        holds_whole_rows({start, splitter_.position()})) {
      fail(ErrorKind::kData,
           "{}:{}: a quote here would make one row of {} lines that each look like a row; set "
           "quotes=false, or quotes=true if it should",
           path_, line_, std::max<u64>(2, next_line - line_));
    }
    // Rows of uneven length are suspect even if the extra cells are empty: they may have shifted.
    if (filled != types_.size() || !has_right_width(cells)) {
      fail(ErrorKind::kData, "{}:{}: column {}: the row has {} cells, but the first row has {}",
           path_, line_, std::min(cells, types_.size()) + 1, cells, types_.size());
    }
  }

  void parse_cell(size_t column) {
    const CellType type = types_[column];
    double value = 0;
    if ((type == CellType::kNumber || type == CellType::kMeasurement) &&
        layout_.numbers.decimal_mark == '.' && splitter_.next_number(value))
      return values_[column].push_back(value);
    const std::string_view text = next_text(column);
    if (type == CellType::kSkipped) return;
    if (type == CellType::kText || type == CellType::kVerbatim) return add_word(column, text);

    const Cell cell = read_cell(text, layout_.numbers);
    if (type == CellType::kId) {
      const bool is_numeral = cell.kind == CellKind::kNumber && !read_boolean(text);
      return is_numeral ? add_id(column, text, cell.value) : add_word(column, text);
    }
    values_[column].push_back(cell.value);
    if (cell.kind == CellKind::kMissing || batch_->misfits.contains(column)) return;
    if (cell.kind != CellKind::kNumber) {
      note_misfit(column, describe_bad_cell(text, cell.kind));
    } else if (type == CellType::kCode
                   ? !is_numeric_code(text, cell.value)
                   : type == CellType::kMeasurement && is_zero_padded_code(text)) {
      note_misfit(column, in_quotes(text) + " is a code that a number cannot hold");
    }
  }

  void note_misfit(size_t column, std::string problem) {
    batch_->misfits.try_emplace(column, Misfit{line_, std::move(problem)});
  }

  void add_word(size_t column, std::string_view text) {
    if (text.size() > kLongestWord) {
      note_misfit(column,
                  fmt::format("the cell is longer than the limit of {} bytes", kLongestWord));
    } else if (!batch_->misfits.contains(column) && !is_utf8(text)) {
      note_misfit(column, fmt::format("{} {}", in_quotes(text), kNotUtf8));
    }
    batch_->texts[column]->push_back(types_[column] == CellType::kVerbatim ? text
                                                                           : clean_word(text));
  }

  // Programs write the id 100000 as 100000.0 or 1e+05 too. Without a mark or a plus it may as well
  // be hexadecimal, and stays as it is.
  void add_id(size_t column, std::string_view text, double value) {
    TextColumn& ids = *batch_->texts[column];
    const size_t mark = text.find_first_not_of("-0123456789");
    if (text.find_first_of(".,+") == std::string_view::npos) return ids.push_back(text);
    if (mark > 0 && text[mark] == layout_.numbers.decimal_mark &&
        text.find_first_not_of('0', mark + 1) == std::string_view::npos)
      return ids.push_back(text.substr(0, mark));
    if (value == std::floor(value) && std::abs(value) < 0x1p53)
      return ids.push_back(std::to_string(static_cast<i64>(value)));
    ids.push_back(text);
    if (layout_.heads[column].is_mostly_words()) return;
    note_misfit(column, in_quotes(text) +
                            " is neither text nor an exact whole number, so it cannot be hashed");
  }

  std::string_view next_text(size_t column) {
    const std::string_view text = splitter_.next();
    if (splitter_.fault() != nullptr) {
      fail(ErrorKind::kData, "{}:{}: column {}: {}; if quotes are plain text, set quotes=false",
           path_, line_, column + 1, splitter_.fault());
    }
    return text;
  }

  const TextBlock& block_;
  const std::string& path_;
  const TextLayout& layout_;
  std::span<const CellType> types_;
  CellSplitter splitter_;
  std::vector<std::vector<double>> values_;
  std::unique_ptr<DelimitedBatch> batch_ = std::make_unique<DelimitedBatch>();
  u64 line_ = 0;
};

}  // namespace

std::unique_ptr<TextBatch> parse_delimited(const TextBlock& block, const std::string& path,
                                           const TextLayout& layout,
                                           std::span<const CellType> types) {
  return DelimitedParser(block, path, layout, types).parse();
}

}  // namespace ramet
