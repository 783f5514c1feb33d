#pragma once

#include <string>
#include <vector>

#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// Reads labels, weights and groups out of a table's columns, and names the place of any value that
// will not do.
class TargetReader {
 public:
  explicit TargetReader(const Table& table) : table_(table) {}

  std::string word(size_t column, size_t row) const;
  // The distinct words of a column, sorted. It gives up once it has more than `most`.
  std::vector<std::string> words(size_t column, size_t most = kNoColumn) const;
  // The place of each cell among `words`. They are sorted, unless the schema has a positive class.
  std::vector<double> word_numbers(size_t column, const std::vector<std::string>& words) const;
  // `what` names a value in messages.
  std::vector<double> finite_numbers(size_t column, std::string_view what) const;
  // Of one of several targets, with NaN for those that are missing.
  std::vector<double> sparse_labels(size_t column) const;
  std::vector<float> weights(size_t column) const;
  std::vector<float> events(size_t column) const;
  // From a column of ids, in which a query's rows lie together.
  std::vector<u32> query_starts(size_t column) const;
  // Equal for rows with the same id.
  std::vector<u64> id_hashes(size_t column) const;

 private:
  std::vector<double> numbers(size_t column, std::string_view what, bool may_be_missing) const;
  template <typename Visit>
  void for_each_cell(size_t column, const Visit& visit) const;
  [[noreturn]] void refuse(size_t row, size_t column, const std::string& problem) const;

  const Table& table_;
};

// Of the feature that has that role, or kNoColumn.
size_t column_with(ColumnRole role, const Table& table);

// Moves the labels, if any, and the columns that have other roles into the table's targets.
void take_targets(Table& table, std::span<const size_t> labels);

// If the schema has a `positive_class` that is a number: makes those labels 1, and all others 0.
void mark_positive_class(const InputSchema& schema, Targets& targets);
// The names of the two classes of a binary model.
std::vector<std::string> binary_classes(const InputSchema& schema);

// The distinct words of all ranks, sorted.
std::vector<std::string> words_of_all_ranks(std::vector<std::string> own, Collective& collective);

}  // namespace ramet
