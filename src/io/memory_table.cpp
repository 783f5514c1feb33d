#include "io/memory_table.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <numeric>
#include <set>

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"

namespace ramet {
namespace {

// Few enough that a cache line of each row stays cached from one column to the next.
constexpr size_t kBatchRows = 2048;
constexpr size_t kAbsent = static_cast<size_t>(-1);

// A value of any type as text, which is empty if it is missing.
std::string spelled_at(const ColumnView& view, size_t row) {
  if (!view.has_value(row)) return {};
  if (is_text_type(view.type)) return std::string(view.text(row));
  if (view.type == kInt64) return std::to_string(static_cast<i64>(view.raw(row)));
  if (view.type == kUInt64) return std::to_string(view.raw(row));
  return spelled(double_from_bits(double_bits_of(view.raw(row), view.type)));
}

struct SharedColumns {
  // Keeps a copy of the values at `row_of(i)`, which may be kAbsent.
  ColumnView keep(const ColumnView& from, size_t rows, FunctionRef<size_t(size_t)> row_of) {
    const size_t size = size_of_type(from.type);
    u8* const values = copies.emplace_back(rows * size + ceil_div(rows, 8)).data();
    u8* const validity = values + rows * size;
    for (size_t i = 0; i < rows; ++i) {
      const size_t row = row_of(i);
      if (row == kAbsent || !from.has_value(row)) continue;
      const u64 raw = from.raw(row);
      std::memcpy(values + i * size, &raw, size);
      validity[i / 8] |= 1 << i % 8;
    }
    return {{values}, from.type, static_cast<i64>(size), {}, {validity}};
  }

  std::vector<ColumnView> views;
  std::list<std::vector<u8>> copies;
  std::shared_ptr<const void> owner;
};

class ColumnBatch final : public RowBatch {
 public:
  ColumnBatch(std::shared_ptr<const SharedColumns> columns, size_t first, size_t rows)
      : columns_(std::move(columns)), first_(first), rows_(rows) {}

  size_t rows() const override { return rows_; }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    columns_->views[column].read(first_ + first, values);
  }
  void gather_numbers(size_t column, std::span<const u32> rows, double* values) const override {
    columns_->views[column].gather(first_, rows, values);
  }
  bool hash_numbers(size_t column, size_t first, Hashing hashing, Sentinel sentinel,
                    std::span<i32> buckets) const override {
    columns_->views[column].hash(hashing, sentinel, first_ + first, buckets);
    return true;
  }
  TextColumn spell_numbers(size_t column) const override {
    const ColumnView& view = columns_->views[column];
    if (view.type != kInt64 && view.type != kUInt64) return RowBatch::spell_numbers(column);
    TextColumn words;
    for (size_t row = first_; row < first_ + rows_; ++row) words.push_back(spelled_at(view, row));
    return words;
  }
  const TextColumn* text(size_t column) const override {
    return column < texts.size() ? texts[column].get() : nullptr;
  }

  std::shared_ptr<ColumnBatch> with_own_memory() const {
    const auto columns = std::make_shared<SharedColumns>();
    for (const ColumnView& view : columns_->views) {
      const auto row_of = [&](size_t i) { return first_ + i; };
      columns->views.push_back(columns->keep(view, is_text_type(view.type) ? 0 : rows_, row_of));
    }
    auto copy = std::make_shared<ColumnBatch>(columns, 0, rows_);
    copy->texts = texts;
    return copy;
  }

  std::vector<std::shared_ptr<const TextColumn>> texts;

 private:
  std::shared_ptr<const SharedColumns> columns_;
  size_t first_;
  size_t rows_;
};

std::string describe(const SourceColumn& column, size_t index) {
  return fmt::format("column {}",
                     column.name.empty() ? std::to_string(index) : in_quotes(column.name));
}

// Where a row's value is among those of the column's dictionary, or of the column itself.
size_t entry_of(const SourceColumn& column, size_t index, size_t row) {
  if (!column.dictionary) return row;
  const Integer entry = integer_of(column.view.raw(row), column.view.type);
  if (!column.view.has_value(row) || entry.is_negative) return kAbsent;
  if (entry.magnitude >= column.dictionary_size) {
    fail(ErrorKind::kData, "row {}, {}: the dictionary has no entry {}", row,
         describe(column, index), entry.magnitude);
  }
  return entry.magnitude;
}

// Leaves out a word that is not valid, and notes the first in `faults`.
std::shared_ptr<const TextColumn> copy_text(const SourceColumn& column, size_t index, size_t begin,
                                            size_t end, std::map<size_t, Table::Fault>& faults) {
  const ColumnView& words = column.dictionary ? *column.dictionary : column.view;
  auto text = std::make_shared<TextColumn>();
  for (size_t row = begin; row < end; ++row) {
    const size_t entry = entry_of(column, index, row);
    const std::string_view word = entry == kAbsent ? "" : words.text(entry);
    const bool is_valid = word.size() <= kLongestWord && is_utf8(word);
    if (!is_valid && !faults.contains(index))
      faults[index] = {row, fmt::format("text must be UTF-8, of at most {} bytes", kLongestWord)};
    text->push_back(is_valid ? word : "");
  }
  return text;
}

Dictionary ordered_dictionary(const ColumnView& entries, size_t size) {
  Dictionary dictionary{.is_text = is_text_type(entries.type)};
  if (dictionary.is_text) {
    for (size_t code = 0; code < size; ++code)
      dictionary.words.emplace_back(clean_word(entries.text(code)));
    dictionary.numerals = numerals_among(dictionary.words);
  } else {
    dictionary.numbers.resize(size);
    entries.read(0, dictionary.numbers);
  }
  return dictionary;
}

// What the container says of a column.
InputColumn describe_type(const SourceColumn& column) {
  if (column.kind == ColumnKind::kDate) return {.type = ColumnType::kDate};
  if (column.kind == ColumnKind::kTime) return {.type = ColumnType::kTime};
  if (!column.dictionary || column.kind == ColumnKind::kValues) return {};
  if (column.kind != ColumnKind::kOrdered)
    return {.type = ColumnType::kCategory, .is_frame_category = true};
  return {.type = ColumnType::kOrdered,
          .is_frame_category = true,
          .dictionary = ordered_dictionary(*column.dictionary, column.dictionary_size)};
}

// Batches of one table may each list only some of the ordered categories.
void add_ordered_categories(const Dictionary& more, Dictionary& dictionary) {
  const auto add = [](const auto& from, auto& to) {
    const std::set known(to.begin(), to.end());
    std::ranges::copy_if(from, std::back_inserter(to),
                         [&](const auto& value) { return !known.contains(value); });
  };
  if (more.is_part_of(dictionary)) return;
  add(more.words, dictionary.words);
  add(more.numbers, dictionary.numbers);
}

}  // namespace

Table empty_table(size_t columns) {
  if (columns > kMostFeatures)
    fail(ErrorKind::kData, "the table has {} columns; the limit is {}", columns, kMostFeatures);
  Table table;
  table.source = "the table";
  table.schema.features = columns;
  table.columns.resize(columns);
  std::iota(table.columns.begin(), table.columns.end(), 0);
  set_names(table, {});
  return table;
}

void set_names(Table& table, std::vector<std::string> names) {
  table.locate = [shared = std::make_shared<std::vector<std::string>>(names)](size_t row,
                                                                              size_t column) {
    return fmt::format("row {}, column {}", row,
                       shared->empty() ? std::to_string(column) : in_quotes((*shared)[column]));
  };
  table.schema.feature_names = std::move(names);
}

InputSchema schema_of(std::span<const SourceColumn> columns) {
  InputSchema schema;
  schema.features = columns.size();
  if (std::ranges::all_of(columns, &std::string::empty, &SourceColumn::name)) return schema;
  for (const SourceColumn& column : columns) {
    if (!is_utf8(column.name))
      fail(ErrorKind::kData, "the name of column {} is not UTF-8", schema.feature_names.size());
    schema.feature_names.push_back(column.name);
  }
  return schema;
}

Table columns_table(std::span<const SourceColumn> columns, size_t rows,
                    const std::shared_ptr<const void>& owner) {
  Table table = empty_table(columns.size());
  const auto shared = std::make_shared<SharedColumns>();
  shared->owner = owner;
  set_names(table, schema_of(columns).feature_names);
  std::vector<size_t> text_columns;
  for (size_t index = 0; index < columns.size(); ++index) {
    const SourceColumn& column = columns[index];
    if (column.kind == ColumnKind::kUnreadable) {
      static constexpr double kNothing = std::numeric_limits<double>::quiet_NaN();
      shared->views.push_back({{&kNothing}, kFloat64, 0});
      table.faults[index] = {
          0, fmt::format(
                 "the column holds {}; convert it to numbers, text, dates or times",
                 column.fault.empty() ? "values of a type that cannot be read" : column.fault)};
      continue;
    }
    if (InputColumn input = describe_type(column); input != InputColumn())
      table.schema.columns[index] = std::move(input);
    ColumnView& view = shared->views.emplace_back(column.dictionary.value_or(column.view));
    if (column.dictionary && (column.view.type < kInt8 || column.view.type > kUInt64))
      fail(ErrorKind::kArgument, "{} has a dictionary, and so must hold integers",
           describe(column, index));
    if (is_text_type(view.type)) {
      text_columns.push_back(index);
    } else if (column.dictionary) {
      view = shared->keep(view, rows, [&](size_t row) { return entry_of(column, index, row); });
    }
  }
  table.batches.resize(ceil_div(rows, kBatchRows));
  std::vector<std::map<size_t, Table::Fault>> faults(table.batches.size());
  parallel_ranges(rows, kBatchRows, [&](size_t begin, size_t end) {
    auto batch = std::make_shared<ColumnBatch>(shared, begin, end - begin);
    for (const size_t index : text_columns) {
      batch->texts.resize(index);
      batch->texts.push_back(
          copy_text(columns[index], index, begin, end, faults[begin / kBatchRows]));
    }
    table.batches[begin / kBatchRows] = std::move(batch);
  });
  for (auto& of_batch : faults) table.faults.merge(of_batch);
  return table;
}

std::shared_ptr<const RowBatch> column_batch(const ColumnView& view, size_t rows,
                                             const std::shared_ptr<const void>& owner) {
  return std::make_shared<ColumnBatch>(
      std::make_shared<SharedColumns>(SharedColumns{{view}, {}, owner}), 0, rows);
}

Table matrix_table(const MatrixView& matrix) {
  return columns_table(columns_of(matrix), matrix.rows);
}

std::vector<SourceColumn> columns_of(const MatrixView& matrix) {
  std::vector<SourceColumn> columns(empty_table(matrix.columns).columns.size());
  for (size_t index = 0; index < columns.size(); ++index)
    columns[index].view = matrix.column(index);
  return columns;
}

void share_rows(Table& table, const Table& more) {
  InputSchema& schema = table.schema;
  const bool has_rows = !table.batches.empty() && !more.batches.empty();
  bool fits = schema.features == more.schema.features &&
              (!has_rows || table.is_sparse() == more.is_sparse()) &&
              (!schema.has_names() || !more.schema.has_names() ||
               schema.feature_names == more.schema.feature_names);
  for (size_t feature = 0; fits && has_rows && feature < schema.features; ++feature)
    fits = table.is_text(feature) == more.is_text(feature) &&
           schema.column(feature).type == more.schema.column(feature).type;
  if (!fits) {
    fail(ErrorKind::kData,
         "the added rows differ from the table in the number, names or types of their columns, or "
         "in being sparse");
  }
  if (table.batches.empty()) schema.columns = more.schema.columns;
  for (auto& [feature, input] : schema.columns) {
    const std::optional<Dictionary>& listed = more.schema.column(feature).dictionary;
    if (input.dictionary && listed) add_ordered_categories(*listed, *input.dictionary);
  }
  if (!schema.has_names()) set_names(table, more.schema.feature_names);
  table.faults.insert(more.faults.begin(), more.faults.end());
  table.batches.insert(table.batches.end(), more.batches.begin(), more.batches.end());
}

void append_rows(Table& table, const Table& more) {
  Table copy = more;
  parallel_for(copy.batches.size(), [&](size_t i) {
    if (const auto* borrowed = dynamic_cast<const ColumnBatch*>(copy.batches[i].get()))
      copy.batches[i] = borrowed->with_own_memory();
  });
  share_rows(table, copy);
}

}  // namespace ramet
