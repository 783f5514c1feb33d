#pragma once

#include <map>

#include "features/category_coder.h"

namespace ramet {

// Reads any feature of a batch's rows as the number that trees compare, derived ones included.
// Threads may share it. What it is given must outlive it.
class FeatureReader {
 public:
  // The batch is prepared. `columns` has the place of each of the schema's columns in it; one with
  // none reads as 0, or as empty text. Without a `coder`, the batch has its categories as codes.
  FeatureReader(const InputSchema& schema, const RowBatch& batch, std::span<const size_t> columns,
                const CategoryCoder* coder);

  void read(size_t feature, size_t first, std::span<double> values) const;

 private:
  void derive_from_text(const Derivation& derivation, size_t first, std::span<double> values) const;

  const InputSchema& schema_;
  const RowBatch& batch_;
  std::span<const size_t> columns_;
  const CategoryCoder* coder_;
  std::map<size_t, std::shared_ptr<const TokenLists>> tokens_;
};

// The derived features of one row, which has no text. `values` starts with those of its columns.
void derive_row(const InputSchema& schema, std::span<double> values);

}  // namespace ramet
