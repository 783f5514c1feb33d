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
        splitter_(block.text, layout.delimiter, layout.newline),
        values_(types.size()) {
    batch_->findings.resize(types.size());
    for (const CellType type : types) {
      const bool is_text = type == CellType::kText || type == CellType::kId;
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
    do {
      if (!ahead.next().empty() || ahead.fault() != nullptr) return false;
    } while (!ahead.row_ended());
    splitter_ = ahead;
    return true;
  }

  void parse_row() {
    line_ = block_.first_line + splitter_.lines_passed();
    batch_->lines.push_back(line_);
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
    // Rows of uneven length are suspect even if the extra cells are empty: they may have shifted.
    if (filled != types_.size() || (cells != types_.size() && cells != layout_.padded_columns)) {
      fail(ErrorKind::kData, "{}:{}: column {}: the row has {} cells, but the first row has {}",
           path_, line_, std::min(cells, types_.size()) + 1, cells, types_.size());
    }
  }

  void parse_cell(size_t column) {
    const CellType type = types_[column];
    ColumnFindings& findings = batch_->findings[column];
    double value = 0;
    if (type == CellType::kNumber && layout_.numbers.decimal_mark == '.' &&
        splitter_.next_number(value)) {
      findings.census.numbers += std::isnan(value) ? 0 : 1;
      values_[column].push_back(value);
      return;
    }
    const std::string_view text = next_text(column);
    if (type == CellType::kSkipped) return;
    const Cell cell = read_cell(text, layout_.numbers);
    findings.census.count(cell.kind);
    if (type == CellType::kId && cell.kind == CellKind::kNumber)
      return add_id(column, text, cell.value);
    if (batch_->texts[column]) {
      batch_->texts[column]->push_back(is_missing(text) ? "" : text);
      if (!findings.first_misfit && !is_utf8(text)) {
        findings.first_misfit = {line_, in_quotes(text) + " is not UTF-8; save the file as UTF-8"};
      }
      return;
    }
    values_[column].push_back(cell.value);
    if (findings.first_misfit || cell.kind == CellKind::kMissing) return;
    if (cell.kind != CellKind::kNumber) {
      findings.first_misfit = {line_, describe_bad_cell(text, cell.kind)};
    } else if (type == CellType::kCode && std::abs(cell.value) >= 0x1p53) {
      findings.first_misfit = {line_, in_quotes(text) + " is too large for a category's number"};
    }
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
    auto& misfit = batch_->findings[column].first_misfit;
    if (!misfit && !layout_.looks_like_text[column])
      misfit = {line_, in_quotes(text) +
                           " is neither text nor an exact whole number, so it cannot be hashed"};
  }

  std::string_view next_text(size_t column) {
    const std::string_view text = splitter_.next();
    if (splitter_.fault() != nullptr) {
      fail(ErrorKind::kData, "{}:{}: column {}: {}", path_, line_, column + 1, splitter_.fault());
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
