#pragma once

#include <string>
#include <vector>

#include "io/table.h"
#include "io/text/text_file.h"
#include "network/collective.h"

namespace ramet {

// Reads labels, weights and groups out of the columns of a parsed file, and names the line and the
// column of any value that will not do.
class TargetReader {
 public:
  TargetReader(const TextFile& file, const TextBatches& batches) : file_(file), batches_(batches) {}

  size_t rows() const;
  u64 line_of(size_t row) const;
  std::string word(size_t column, size_t row) const;

  // The distinct words of a text column, sorted.
  std::vector<std::string> words(size_t column) const;
  // The place of each cell among `words`.
  std::vector<float> word_numbers(size_t column, const std::vector<std::string>& words) const;

  // `what` names a value in messages.
  std::vector<double> finite_numbers(size_t column, std::string_view what) const;
  std::vector<float> floats(size_t column, std::string_view what) const;
  std::vector<float> weights(size_t column) const;
  // From a column of ids, in which a query's rows lie together.
  std::vector<u32> query_starts(size_t column) const;

  // Outlives the file.
  std::function<std::string(size_t row)> locator(size_t column) const;

 private:
  [[noreturn]] void refuse(size_t row, size_t column, const std::string& problem) const;

  const TextFile& file_;
  const TextBatches& batches_;
};

// The distinct words of all ranks, sorted.
std::vector<std::string> words_of_all_ranks(std::vector<std::string> own, Collective& collective);

}  // namespace ramet
