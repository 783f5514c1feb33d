#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/integers.h"
#include "io/cells.h"
#include "io/token_lists.h"
#include "math/column.h"

namespace ramet {

// So that the words of a batch stay within its 32-bit offsets.
inline constexpr size_t kLongestWord = size_t{1} << 20;
inline constexpr size_t kNoColumn = static_cast<size_t>(-1);

// Strings in Arrow's layout. An empty one is a missing value.
struct TextColumn {
  std::string_view operator[](size_t row) const {
    return {bytes.data() + offsets[row], offsets[row + 1] - offsets[row]};
  }
  void push_back(std::string_view text) {
    bytes += text;
    offsets.push_back(static_cast<u32>(bytes.size()));
  }

  std::string bytes;
  std::vector<u32> offsets{0};
};

// Rows as sorted lists of (column, value). Other cells are zero.
struct SparseRows {
  std::vector<u32> starts{0};
  std::vector<u32> columns;
  std::vector<double> values;
};

// Where such rows have a cell's entry, or kNoColumn.
inline size_t find_entry(std::span<const u32> starts, std::span<const u32> columns, size_t row,
                         size_t column) {
  const auto end = columns.begin() + starts[row + 1];
  const auto found = std::lower_bound(columns.begin() + starts[row], end, column);
  return found != end && *found == column ? found - columns.begin() : kNoColumn;
}

// Each row of a wide matrix is on a page of its own. So columns are read a cache line's worth
// together, for as many rows as the first-level TLB has pages.
inline constexpr size_t kColumnsTogether = 16;
inline constexpr size_t kRowsTogether = 64;

// Consecutive rows of a table, before binning: the unit of parallel work and of streaming.
class RowBatch {
 public:
  virtual ~RowBatch() = default;

  virtual size_t rows() const = 0;

  // The values of a numeric column from row `first` on, with NaN for a missing one.
  virtual void read_numbers(size_t column, size_t first, std::span<double> values) const = 0;
  // The same for chosen rows.
  virtual void gather_numbers(size_t column, std::span<const u32> rows, double* values) const {
    for (const u32 row : rows) read_numbers(column, row, {values++, 1});
  }
  // Returns false unless the batch has its numbers in their own types, which doubles could round.
  virtual bool hash_numbers(size_t /*column*/, size_t /*first*/, Hashing /*hashing*/,
                            Sentinel /*sentinel*/, std::span<i32> /*buckets*/) const {
    return false;
  }
  // The numbers as text. Integers keep all their digits, if the batch has them.
  virtual TextColumn spell_numbers(size_t column) const {
    std::vector<double> numbers(rows());
    read_numbers(column, 0, numbers);
    TextColumn words;
    for (const double number : numbers) words.push_back(spelled(number));
    return words;
  }
  // Null unless the column holds text.
  virtual const TextColumn* text(size_t /*column*/) const { return nullptr; }

  // The words of each cell, taken as free text.
  virtual std::shared_ptr<const TokenLists> tokens(size_t column) const;

  // A sparse batch is much quicker to read by rows than by columns.
  virtual bool is_sparse() const { return false; }
  virtual void read_sparse(SparseRows& /*rows*/) const {}
};

using RowBatches = std::vector<std::shared_ptr<const RowBatch>>;

}  // namespace ramet
