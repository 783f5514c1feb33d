#pragma once

#include <optional>

#include "io/bin_edges.h"
#include "io/binning.h"
#include "io/table.h"

namespace ramet {

struct CategoryBins {
  BinMapper mapper;
  std::optional<Dictionary> dictionary;  // absent if the values serve as their own codes
  Encoding encoding = Encoding::kPlain;
  size_t distinct = 0;
  size_t present = 0;    // rows that have a category
  size_t negatives = 0;  // rows whose negative number counts as missing
};

// Counts a feature's categories over all rows, and keeps the commonest, or all that fit if
// `cat_encoding` applies to it.
CategoryBins find_category_bins(const Table& table, size_t feature, const EdgeRules& rules,
                                std::string_view cat_encoding);

}  // namespace ramet
