#pragma once

#include <span>
#include <vector>

#include "dataset/value_ranges.h"
#include "features/category_coder.h"

namespace ramet {

// The features that are mostly in their zero bin, binned as lists of their other cells. From these
// it is decided which share a column and which stay sparse.
struct ThinFeatures {
  ThinFeatures(const Table& table, const Binning& binning, const CategoryCoder& coder, bool wanted,
               ValueRanges& ranges, Collective& collective);

  struct Cell {
    u32 feature;
    u16 bin;
  };
  // A cell is held as first_code[feature] + bin.
  Cell cell_of(u32 code) const {
    const u32 feature = feature_of_code[code];
    return {feature, static_cast<u16>(code - first_code[feature])};
  }
  bool contains(size_t feature) const { return first_code[feature] != kNotThin; }

  struct BatchCells {
    std::span<const u32> of_row(size_t row) const {
      return {codes.data() + starts[row], codes.data() + starts[row + 1]};
    }
    std::vector<u32> starts{0};
    std::vector<u32> codes;  // sorted within a row
  };

  static constexpr u32 kNotThin = static_cast<u32>(-1);
  std::vector<u32> features;
  std::vector<u32> first_code;
  std::vector<u32> feature_of_code;
  std::vector<BatchCells> batches;  // empty if there are no thin features
};

// For each feature of the schema, its number among the binned features, or kNotBinned.
inline constexpr u32 kNotBinned = static_cast<u32>(-1);
std::vector<u32> binned_numbers(const Binning& binning);

}  // namespace ramet
