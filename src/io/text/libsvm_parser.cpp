#include "io/text/libsvm_parser.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/error.h"
#include "common/text.h"
#include "io/text/packed_numbers.h"

namespace ramet {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool is_gap(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// Takes the next line off `text`, without its comment.
std::string_view take_line(std::string_view& text, char newline) {
  const std::string_view line = text.substr(0, text.find(newline));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trim(line.substr(0, line.find('#')));
}

std::string_view take_field(std::string_view& line) {
  const std::string_view field(line.begin(), std::ranges::find_if(line, is_gap));
  line = {std::find_if_not(field.end(), line.end(), is_gap), line.end()};
  return field;
}

class LibsvmBatch final : public TextBatch {
 public:
  void read_numbers(size_t column, size_t first, std::span<double> out) const override {
    if (column == kLibsvmLabel) return labels.read(first, out);
    for (double& value : out) {
      const size_t at = find_entry(starts, columns, first++, column);
      value = 0;
      if (at != kNoColumn) values.read(at, {&value, 1});
    }
  }
  const TextColumn* text(size_t column) const override {
    return column == kLibsvmQuery ? &queries : nullptr;
  }
  bool is_sparse() const override { return true; }
  void read_sparse(SparseRows& rows) const override {
    rows.starts = starts;
    rows.columns = columns;
    rows.values.resize(columns.size());
    values.read(0, rows.values);
  }

  PackedNumbers labels;
  TextColumn queries;
  std::vector<u32> starts{0};
  std::vector<u32> columns;
  PackedNumbers values;
};

class LibsvmParser {
 public:
  explicit LibsvmParser(const std::string& path) : path_(path) {}

  std::unique_ptr<TextBatch> parse(const TextBlock& block, char newline) {
    line_ = block.first_line;
    for (std::string_view text = block.text; !text.empty(); ++line_) {
      const std::string_view line = take_line(text, newline);
      if (!line.empty()) parse_row(line);
    }
    batch_->labels = PackedNumbers(labels_);
    batch_->values = PackedNumbers(values_);
    batch_->columns.shrink_to_fit();
    return std::move(batch_);
  }

 private:
  void parse_row(std::string_view line) {
    batch_->lines.push_back(line_);
    labels_.push_back(std::nan(""));
    entries_.clear();
    std::string_view query;
    for (field_ = 1; !line.empty(); ++field_) {
      const std::string_view field = take_field(line);
      const size_t colon = field.find(':');
      if (colon == kNone) {
        if (field_ > 1) refuse("expected index:value, found " + in_quotes(field));
        labels_.back() = number(field);
      } else if (field.starts_with("qid:")) {
        query = field.substr(colon + 1);
      } else {
        entries_.emplace_back(index(field.substr(0, colon)), number(field.substr(colon + 1)));
      }
    }
    batch_->queries.push_back(query);
    add_entries();
  }

  void add_entries() {
    const auto column_of = &std::pair<u32, double>::first;
    if (!std::ranges::is_sorted(entries_, {}, column_of))
      std::ranges::sort(entries_, {}, column_of);
    const auto repeated = std::ranges::adjacent_find(entries_, {}, column_of);
    if (repeated != entries_.end()) {
      fail(ErrorKind::kData, "{}:{}: index {} appears twice", path_, line_, repeated->first);
    }
    for (const auto& [column, value] : entries_) {
      batch_->columns.push_back(column);
      values_.push_back(value);
      batch_->width = std::max<size_t>(batch_->width, column + 1);
    }
    batch_->starts.push_back(batch_->columns.size());
  }

  u32 index(std::string_view text) const {
    const auto parsed = parse_number<u32>(text);
    if (!parsed || *parsed >= kMostFeatures) {
      refuse(
          fmt::format("{} is not an index below the limit of {}", in_quotes(text), kMostFeatures));
    }
    return *parsed;
  }

  double number(std::string_view text) const {
    if (const auto value = parse_number<double>(text)) return *value;
    const Cell cell = read_cell(text, {});
    if (text.empty() || text.find(',') != kNone ||
        (cell.kind != CellKind::kNumber && cell.kind != CellKind::kMissing)) {
      refuse(describe_bad_cell(text, CellKind::kWord));
    }
    return cell.value;
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    fail(ErrorKind::kData, "{}:{}: column {}: {}", path_, line_, field_, problem);
  }

  const std::string& path_;
  std::unique_ptr<LibsvmBatch> batch_ = std::make_unique<LibsvmBatch>();
  std::vector<double> labels_;
  std::vector<double> values_;
  std::vector<std::pair<u32, double>> entries_;
  u64 line_ = 0;
  size_t field_ = 0;
};

bool is_pair(std::string_view field) {
  const size_t colon = field.find(':');
  return colon != kNone &&
         (field.starts_with("qid:") || (parse_number<u64>(field.substr(0, colon)) &&
                                        parse_number<double>(field.substr(colon + 1))));
}

bool is_clock_time(std::string_view field) {
  return (field.size() == 4 || field.size() == 5) && field[field.size() - 3] == ':' &&
         is_digit(field[field.size() - 2]) && field[field.size() - 2] < '6';
}

}  // namespace

bool looks_like_libsvm(std::string_view head, char newline) {
  constexpr size_t kEnoughFields = 5000;
  size_t pairs = 0;
  size_t others = 0;
  // Tabs between a fixed number of values such as 12:30 make a table of times.
  bool all_times = true;
  std::set<size_t> widths;
  while (!head.empty() && pairs + others < kEnoughFields) {
    std::string_view line = take_line(head, newline);
    if (line.empty()) continue;
    all_times = all_times && line.find(' ') == kNone;
    size_t fields = 0;
    for (; !line.empty(); ++fields) {
      const std::string_view field = take_field(line);
      if (fields == 0 && parse_number<double>(field)) continue;
      const bool pair = is_pair(field);
      ++(pair ? pairs : others);
      all_times = all_times && (!pair || is_clock_time(field));
    }
    widths.insert(fields);
  }
  return pairs > 4 * others && !(all_times && widths.size() == 1);
}

std::unique_ptr<TextBatch> parse_libsvm(const TextBlock& block, const std::string& path,
                                        char newline) {
  return LibsvmParser(path).parse(block, newline);
}

}  // namespace ramet
