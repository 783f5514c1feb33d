#pragma once

#include <map>
#include <span>
#include <string_view>
#include <unordered_map>

#include "io/input_schema.h"
#include "io/row_batch.h"

namespace ramet {

// Reads features as the numbers that trees compare: a category with a dictionary becomes its code,
// or NaN if it is not listed. The schema must outlive this.
class CategoryCoder {
 public:
  explicit CategoryCoder(const InputSchema& schema);

  void read(const RowBatch& batch, size_t feature, size_t column, size_t first,
            std::span<double> values) const;
  // The same for a sparse batch's entries.
  void read_sparse(const RowBatch& batch, SparseRows& rows) const;
  double encode(size_t feature, double value) const;

 private:
  struct Codes {
    bool is_text = false;
    std::unordered_map<std::string_view, u32> of_word;
    std::unordered_map<double, u32> of_number;
  };
  std::map<size_t, Codes> codes_;
};

}  // namespace ramet
