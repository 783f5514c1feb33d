#pragma once

#include <map>
#include <span>
#include <string_view>
#include <unordered_map>

#include "io/input_schema.h"
#include "io/row_batch.h"

namespace ramet {

// Finds values in a dictionary, which must outlive this. One that is not there gives NaN.
class CategoryIndex {
 public:
  explicit CategoryIndex(const Dictionary& dictionary);

  // A word that has been through a number, as 2134 or 2134.0, also finds 02134.
  double code_of(std::string_view word) const;
  double code_of(double number) const;
  // Each number that stands for a category, with its code.
  const std::unordered_map<double, u32>& numbers() const { return of_number_; }

 private:
  bool is_text_;
  std::unordered_map<std::string_view, u32> of_word_;
  std::unordered_map<double, u32> of_number_;
};

// Reads features as the numbers that trees compare: a category with a dictionary becomes its code,
// or NaN if it is not listed. The schema must outlive this.
class CategoryCoder {
 public:
  explicit CategoryCoder(const InputSchema& schema);

  void read(const RowBatch& batch, size_t feature, size_t column, size_t first,
            std::span<double> values) const;
  void gather(const RowBatch& batch, size_t feature, size_t column, std::span<const u32> rows,
              double* values) const;
  // The same for a sparse batch's entries.
  void read_sparse(const RowBatch& batch, SparseRows& rows) const;
  double encode(size_t feature, double value) const;

  const InputSchema& schema() const { return schema_; }
  // Null if the feature has no dictionary.
  const CategoryIndex* index_of(size_t feature) const;
  // Null unless numbers given for the feature are looked up.
  const CategoryIndex* index_for_numbers(size_t feature) const;

 private:
  const InputSchema& schema_;
  std::map<size_t, CategoryIndex> indexes_;
};

}  // namespace ramet
