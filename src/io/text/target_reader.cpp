#include "io/text/target_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_set>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

// Visits a column's cells as text, with their row numbers.
template <typename Visit>
void for_each_word(const TextBatches& batches, size_t column, const Visit& visit) {
  size_t row = 0;
  for (const auto& batch : batches) {
    const TextColumn* text = batch->text(column);
    for (size_t i = 0; i < batch->rows(); ++i, ++row) {
      if (text != nullptr) {
        visit(row, (*text)[i]);
        continue;
      }
      double number = 0;
      batch->read_numbers(column, i, {&number, 1});
      visit(row, std::string_view(fmt::format("{}", number)));
    }
  }
}

}  // namespace

size_t TargetReader::rows() const {
  size_t total = 0;
  for (const auto& batch : batches_) total += batch->rows();
  return total;
}

u64 TargetReader::line_of(size_t row) const {
  auto batch = batches_.begin();
  for (; row >= (*batch)->rows(); ++batch) row -= (*batch)->rows();
  return (*batch)->lines.line_of(row);
}

std::string TargetReader::word(size_t column, size_t row) const {
  std::string found;
  for_each_word(batches_, column, [&](size_t at, std::string_view text) {
    if (at == row) found = text;
  });
  return found;
}

std::vector<std::string> words_of_all_ranks(std::vector<std::string> own, Collective& collective) {
  const std::vector<std::string> all = collective.gather_words(std::move(own));
  const std::set<std::string> distinct(all.begin(), all.end());
  return {distinct.begin(), distinct.end()};
}

std::vector<std::string> TargetReader::words(size_t column) const {
  std::set<std::string, std::less<>> distinct;
  for_each_word(batches_, column, [&](size_t, std::string_view word) {
    if (!word.empty() && !distinct.contains(word)) distinct.emplace(word);
  });
  return {distinct.begin(), distinct.end()};
}

std::vector<float> TargetReader::word_numbers(size_t column,
                                              const std::vector<std::string>& words) const {
  std::vector<float> numbers;
  for_each_word(batches_, column, [&](size_t row, std::string_view word) {
    if (word.empty()) refuse(row, column, "the value is missing");
    const auto found = std::lower_bound(words.begin(), words.end(), word);
    if (found == words.end() || *found != word) {
      refuse(row, column, in_quotes(word) + " is not a class of the training data");
    }
    numbers.push_back(static_cast<float>(found - words.begin()));
  });
  return numbers;
}

std::vector<double> TargetReader::finite_numbers(size_t column, std::string_view what) const {
  std::vector<double> numbers;
  for (const auto& batch : batches_) {
    numbers.resize(numbers.size() + batch->rows());
    batch->read_numbers(column, 0, std::span(numbers).last(batch->rows()));
  }
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (std::abs(numbers[row]) <= std::numeric_limits<float>::max()) continue;
    refuse(row, column,
           fmt::format("the {} is {}", what,
                       std::isnan(numbers[row]) ? "missing" : "infinite or beyond 3.4e38"));
  }
  return numbers;
}

std::vector<float> TargetReader::floats(size_t column, std::string_view what) const {
  const std::vector<double> numbers = finite_numbers(column, what);
  return {numbers.begin(), numbers.end()};
}

std::vector<float> TargetReader::weights(size_t column) const {
  std::vector<float> numbers = floats(column, "weight");
  const auto negative = std::ranges::find_if(numbers, [](float weight) { return weight < 0; });
  if (negative != numbers.end())
    refuse(negative - numbers.begin(), column, "the weight is negative");
  return numbers;
}

std::vector<u32> TargetReader::query_starts(size_t column) const {
  std::vector<u32> starts;
  std::unordered_set<std::string> seen;
  std::string current;
  size_t rows = 0;
  for_each_word(batches_, column, [&](size_t row, std::string_view id) {
    ++rows;
    if (id.empty()) refuse(row, column, "the query id is missing");
    if (id == current) return;
    current = id;
    if (!seen.insert(current).second) {
      refuse(row, column,
             "the rows of query " + in_quotes(id) + " do not lie together; sort the file by query");
    }
    starts.push_back(row);
  });
  starts.push_back(rows);
  return starts;
}

std::function<std::string(size_t)> TargetReader::locator(size_t column) const {
  std::vector<RowLines> lines;
  lines.reserve(batches_.size());
  for (const auto& batch : batches_) lines.push_back(batch->lines);
  return [lines = std::move(lines), path = file_.path(),
          name = file_.describe_column(column)](size_t row) {
    auto batch = lines.begin();
    for (; row >= batch->rows(); ++batch) row -= batch->rows();
    return fmt::format("{}:{}: {}", path, batch->line_of(row), name);
  };
}

void TargetReader::refuse(size_t row, size_t column, const std::string& problem) const {
  fail(ErrorKind::kData, "{}: {}", locator(column)(row), problem);
}

}  // namespace ramet
