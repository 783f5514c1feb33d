#include "io/conversion.h"

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"

namespace ramet {
namespace {

// A batch with some of its columns replaced.
class ConvertedBatch final : public RowBatch {
 public:
  explicit ConvertedBatch(std::shared_ptr<const RowBatch> raw) : raw_(std::move(raw)) {}

  size_t rows() const override { return raw_->rows(); }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    const auto own = numbers.find(column);
    if (own == numbers.end()) return raw_->read_numbers(column, first, values);
    std::copy_n(own->second.data() + first, values.size(), values.begin());
  }
  void gather_numbers(size_t column, std::span<const u32> chosen, double* values) const override {
    if (!numbers.contains(column)) return raw_->gather_numbers(column, chosen, values);
    RowBatch::gather_numbers(column, chosen, values);
  }
  bool hash_numbers(size_t column, size_t first, Hashing hashing, Sentinel sentinel,
                    std::span<i32> buckets) const override {
    return !numbers.contains(column) &&
           raw_->hash_numbers(column, first, hashing, sentinel, buckets);
  }
  TextColumn spell_numbers(size_t column) const override {
    return numbers.contains(column) ? RowBatch::spell_numbers(column) : raw_->spell_numbers(column);
  }
  const TextColumn* text(size_t column) const override {
    if (const auto own = texts.find(column); own != texts.end()) return &own->second;
    return numbers.contains(column) ? nullptr : raw_->text(column);
  }

  std::map<size_t, std::vector<double>> numbers;
  std::map<size_t, TextColumn> texts;

 private:
  std::shared_ptr<const RowBatch> raw_;
};

[[noreturn]] void refuse_date(std::string_view text, DateOrder order) {
  const bool has_other_order = std::ranges::any_of(
      std::array{DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst},
      [&](DateOrder other) { return read_date(text, other).has_value(); });
  if (!has_other_order) fail(ErrorKind::kData, "{} is not a date", in_quotes(text));
  if (order != DateOrder::kUnknown)
    fail(ErrorKind::kData, "{} does not fit date_format={}", in_quotes(text), name_of(order));
  fail(ErrorKind::kData,
       "day and month cannot be told apart in dates such as {}; set date_format=dmy, mdy or ymd",
       in_quotes(text));
}

}  // namespace

void Conversions::apply(Table& table) const {
  if (readers_.empty()) return;
  table.scanner.reset();  // it has the columns as they were
  const std::vector<size_t> first_rows = table.first_rows();
  parallel_for(table.batches.size(), [&](size_t index) {
    const RowBatch& raw = *table.batches[index];
    auto converted = std::make_shared<ConvertedBatch>(table.batches[index]);
    for (const auto& entry : readers_) {
      const auto& [column, step] = entry;
      if (!step.read) {
        converted->texts[column] = raw.spell_numbers(column);
        continue;
      }
      std::vector<double>& numbers = converted->numbers[column];
      numbers.reserve(raw.rows());
      try {
        for_each_word(raw, column,
                      [&](std::string_view cell) { numbers.push_back(entry.second.read(cell)); });
      } catch (const Error& error) {
        fail(error.kind(), "{}: {}{}", table.locate(first_rows[index] + numbers.size(), column),
             error.what(), step.advice);
      }
    }
    table.batches[index] = std::move(converted);
  });
}

Conversions::Reader reader_of(const InputColumn& column, NumberStyle style) {
  return [style, type = column.type, order = column.date_order](std::string_view raw) {
    const std::string_view text = trim(raw);
    const bool is_date = type == ColumnType::kDate;
    const bool is_time = type == ColumnType::kTime;
    if (const auto seconds = is_date   ? read_date(text, order)
                             : is_time ? read_time(text)
                                       : std::nullopt)
      return *seconds;
    const Cell cell = read_cell(text, style);
    if (cell.kind == CellKind::kMissing) return cell.value;
    if (is_date) refuse_date(text, order);
    if (is_time) fail(ErrorKind::kData, "{} is not a time or a duration", in_quotes(text));
    if (cell.kind != CellKind::kNumber)
      fail(ErrorKind::kData, "{}", describe_bad_cell(text, cell.kind));
    return cell.value;
  };
}

}  // namespace ramet
