#include "io/target_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_set>

#include "common/error.h"
#include "common/fingerprint.h"
#include "common/text.h"
#include "io/cells.h"
#include "io/conversion.h"

namespace ramet {

template <typename Visit>
void TargetReader::for_each_cell(size_t column, const Visit& visit) const {
  size_t row = 0;
  for (const auto& batch : table_.batches)
    for_each_word(*batch, column, [&](std::string_view cell) { visit(row++, clean_word(cell)); });
}

std::string TargetReader::word(size_t column, size_t row) const {
  std::string found;
  for_each_cell(column, [&](size_t at, std::string_view text) {
    if (at == row) found = text;
  });
  return found;
}

std::vector<std::string> words_of_all_ranks(std::vector<std::string> own, Collective& collective) {
  const std::vector<std::string> all = collective.gather_words(std::move(own));
  const std::set<std::string> distinct(all.begin(), all.end());
  return {distinct.begin(), distinct.end()};
}

std::vector<std::string> TargetReader::words(size_t column, size_t most) const {
  std::set<std::string, std::less<>> distinct;
  for_each_cell(column, [&](size_t, std::string_view word) {
    if (!word.empty() && distinct.size() <= most && !distinct.contains(word))
      distinct.emplace(word);
  });
  return {distinct.begin(), distinct.end()};
}

std::vector<double> TargetReader::word_numbers(size_t column,
                                               const std::vector<std::string>& words) const {
  const InputSchema& schema = table_.schema;
  const bool has_positive = !schema.positive_class.empty();
  const bool merges_others = has_positive && words[0] == "not " + schema.positive_class;
  std::vector<double> numbers;
  for_each_cell(column, [&](size_t row, std::string_view word) {
    if (word.empty()) refuse(row, column, "the value is missing");
    const auto found = has_positive ? words.begin() + (word == words.back() ? 1 : 0)
                                    : std::lower_bound(words.begin(), words.end(), word);
    if (!merges_others && (found == words.end() || *found != word)) {
      refuse(row, column, in_quotes(word) + " is not a class of the training data");
    }
    numbers.push_back(static_cast<double>(found - words.begin()));
  });
  return numbers;
}

std::vector<double> TargetReader::finite_numbers(size_t column, std::string_view what) const {
  return numbers(column, what, false);
}

std::vector<double> TargetReader::sparse_labels(size_t column) const {
  return numbers(column, "label", true);
}

std::vector<double> TargetReader::numbers(size_t column, std::string_view what,
                                          bool may_be_missing) const {
  Table converted;
  converted.batches = table_.batches;
  converted.locate = table_.locate;
  if (table_.holds_text(column)) {
    Conversions conversions;
    conversions.to_numbers(column, reader_of({}, table_.file_numbers.value_or(NumberStyle())));
    conversions.apply(converted);
  }
  std::vector<double> numbers(table_.rows());
  double* next = numbers.data();
  for (const auto& batch : converted.batches) {
    batch->read_numbers(column, 0, {next, batch->rows()});
    next += batch->rows();
  }
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (std::abs(numbers[row]) <= std::numeric_limits<float>::max()) continue;
    if (may_be_missing && std::isnan(numbers[row])) continue;
    refuse(row, column,
           fmt::format("the {} is {}", what,
                       std::isnan(numbers[row]) ? "missing" : "infinite or beyond 3.4e38"));
  }
  return numbers;
}

std::vector<float> TargetReader::weights(size_t column) const {
  const std::vector<double> exact = finite_numbers(column, "weight");
  std::vector<float> numbers(exact.begin(), exact.end());
  const auto negative = std::ranges::find_if(numbers, [](float weight) { return weight < 0; });
  if (negative != numbers.end())
    refuse(negative - numbers.begin(), column, "the weight is negative");
  return numbers;
}

std::vector<float> TargetReader::events(size_t column) const {
  const std::vector<double> marks = finite_numbers(column, "event");
  const auto other =
      std::ranges::find_if(marks, [](double mark) { return mark != 0 && mark != 1; });
  if (other != marks.end()) {
    refuse(other - marks.begin(), column,
           fmt::format("the event is {}, but must be 1 if it was observed, or 0 if not", *other));
  }
  return {marks.begin(), marks.end()};
}

std::vector<u32> TargetReader::query_starts(size_t column) const {
  std::vector<u32> starts;
  std::unordered_set<std::string> seen;
  std::string current;
  size_t rows = 0;
  for_each_cell(column, [&](size_t row, std::string_view id) {
    ++rows;
    if (id.empty()) refuse(row, column, "the query id is missing");
    if (id == current) return;
    current = id;
    if (!seen.insert(current).second) {
      refuse(row, column,
             "the rows of query " + in_quotes(id) + " do not lie together; sort the rows by query");
    }
    starts.push_back(row);
  });
  starts.push_back(rows);
  return starts;
}

std::vector<u64> TargetReader::id_hashes(size_t column) const {
  std::vector<u64> hashes;
  for_each_cell(column, [&](size_t row, std::string_view id) {
    if (id.empty()) refuse(row, column, "the value of cv_group_column is missing");
    Fingerprint hash;
    hash.add(id);
    hashes.push_back(hash.value());
  });
  return hashes;
}

void TargetReader::refuse(size_t row, size_t column, const std::string& problem) const {
  fail(ErrorKind::kData, "{}: {}", table_.locate(row, column), problem);
}

static std::optional<double> positive_number(const InputSchema& schema) {
  if (schema.positive_class.empty() || !schema.classes.empty()) return std::nullopt;
  const Cell cell = read_cell(schema.positive_class, {});
  if (cell.kind != CellKind::kNumber)
    fail(ErrorKind::kArgument, "positive_class={}: the labels are numbers", schema.positive_class);
  return cell.value;
}

void mark_positive_class(const InputSchema& schema, Targets& targets) {
  const std::optional<double> positive = positive_number(schema);
  if (!positive) return;
  for (double& label : targets.labels) {
    if (!std::isnan(label)) label = label == *positive ? 1 : 0;
  }
}

std::vector<std::string> binary_classes(const InputSchema& schema) {
  if (schema.classes.size() == 2) return schema.classes;
  const double positive = positive_number(schema).value_or(1);
  if (positive == 0 || positive == 1) return {positive == 0 ? "1" : "0", positive == 0 ? "0" : "1"};
  return {"not " + schema.positive_class, schema.positive_class};
}

size_t column_with(ColumnRole role, const Table& table) {
  const std::optional<size_t> feature = table.schema.feature_with(role);
  return feature ? table.columns[*feature] : kNoColumn;
}

void take_targets(Table& table, std::span<const size_t> labels) {
  const TargetReader reader(table);
  Targets& targets = table.targets;
  if (!labels.empty()) {
    targets.label_width = labels.size();
    targets.labels.clear();
    targets.locate_label = [locate = table.locate,
                            columns = std::vector(labels.begin(), labels.end())](
                               size_t row, size_t target) { return locate(row, columns[target]); };
  }
  if (labels.size() == 1) {
    const bool has_classes = !table.schema.classes.empty() && table.holds_text(labels[0]);
    targets.labels = has_classes ? reader.word_numbers(labels[0], table.schema.classes)
                                 : reader.finite_numbers(labels[0], "label");
  } else {
    targets.labels.reserve(labels.size() * table.rows());
    for (const size_t column : labels)
      std::ranges::copy(reader.sparse_labels(column), std::back_inserter(targets.labels));
  }
  if (!labels.empty()) mark_positive_class(table.schema, targets);
  for (const auto& [feature, input] : table.schema.columns) {
    if (input.role == ColumnRole::kFeature) continue;
    const size_t column = std::exchange(table.columns[feature], kNoColumn);
    if (column == kNoColumn) continue;
    if (input.role == ColumnRole::kWeight) targets.weights = reader.weights(column);
    if (input.role == ColumnRole::kEvent) targets.events = reader.events(column);
    if (input.role == ColumnRole::kGroup) targets.query_starts = reader.query_starts(column);
    if (input.role == ColumnRole::kFoldGroup) targets.fold_groups = reader.id_hashes(column);
    if (input.role == ColumnRole::kOffset)
      targets.initial_scores = reader.finite_numbers(column, "offset");
  }
}

}  // namespace ramet
