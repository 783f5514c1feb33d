#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/function_ref.h"
#include "common/integers.h"

namespace ramet {

class CategoryCoder;
struct Dataset;
struct Table;
class ValueRanges;

// Takes over the passes over all rows that binning a table of numbers needs, to the same results.
// It has the rows on a device. `table` is the one that it was made for, with the roles and types
// that its columns have got since.
class TableScanner {
 public:
  virtual ~TableScanner() = default;

  // Whether the host would have to fetch the rows, to read them itself.
  virtual bool has_only_copy() const = 0;

  struct IntegerCounts {
    std::vector<size_t> rows;  // of the value -1, then of 0, and so on
    size_t missing;
  };
  // Empty unless all values are missing, or small whole numbers from -1 on. With `as_category`,
  // they are hashed or marked as missing as the table says, and weightless rows do not count.
  virtual std::optional<IntegerCounts> count_integers(const Table& table, size_t feature,
                                                      bool as_category) = 0;

  // Gives each feature's values in those rows in order, with NaNs last. Several threads
  // may call `use` at once.
  using SampleUser = FunctionRef<void(size_t feature, std::span<const double> values)>;
  virtual void visit_sorted_samples(const Table& table, std::span<const size_t> features,
                                    std::span<const u32> rows, SampleUser use) = 0;

  // For a dataset in which each feature has a column to itself.
  virtual void write_records(const Table& table, const CategoryCoder& coder, ValueRanges& ranges,
                             Dataset& dataset) = 0;
};

}  // namespace ramet
