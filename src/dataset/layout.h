// How a dataset stores its bins.
//
// Each row has a record of 16-byte tiles. A tile is four Feature4 words, and holds 8 two-byte, 16
// one-byte or 32 half-byte columns; tiles of one width lie together as a column group. A column
// holds one feature, or a bundle of features of which a row has at most one outside its zero bin.
// Features too thin for a column go into a sorted list of values per row.
//
//   record   | 16-bit group |      8-bit group      | 4-bit group |
//   tiles    |      0       |     1     |     2     |      3      |
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "dataset/binning.h"

namespace ramet {

inline constexpr u32 kTileBytes = 4 * sizeof(Feature4);
// So that the device's table for 16 columns stays under 48 KB.
inline constexpr u32 kMostBundleValues = 255;

// Features that share a column, in increasing order.
using Bundle = std::vector<u32>;

struct ColumnGroup {
  u32 columns_per_tile() const { return kTileBytes * 8 / bits; }

  u32 bits = 0;
  u32 first_byte = 0;
  u32 first_column = 0;
  u32 columns = 0;
};

inline u32 stored_value(const FeaturePlace& place, u32 bin) {
  return place.first_value + stored_index(place.implied_bin, bin);
}

// With a `byte_step`, the record is a column of a transposed block.
inline void store_value(u8* record, const FeaturePlace& place, u32 value, size_t byte_step = 1) {
  u8* at = record + place.bit_offset / 8 * byte_step;
  if (place.bits == 4) {
    const u32 shift = place.bit_offset % 8;
    *at = (*at & ~(15U << shift)) | value << shift;
    return;
  }
  at[0] = value;
  if (place.bits == 16) at[byte_step] = value >> 8;
}

struct Layout {
  // Features in no bundle are sparse.
  Layout(std::span<const BinnedFeature> features, std::vector<Bundle> dense_bundles);

  // The feature's column, or for a sparse one the number of columns.
  size_t column_or_end(size_t feature) const {
    return std::min<size_t>(column_of[feature], bundles.size());
  }
  // Partitions read short records faster by column. With long ones, histograms outweigh all else.
  bool is_worth_transposing() const { return record_bytes > 0 && record_bytes <= 256; }

  static constexpr u32 kSparse = static_cast<u32>(-1);

  std::vector<Bundle> bundles;     // one for each column, those with the most values first
  std::vector<u32> column_values;  // a column's stored values are below this
  std::vector<ColumnGroup> groups;
  u32 record_bytes = 0;
  u32 used_bytes = 0;     // without the padding at the end
  u32 sparse_values = 0;  // sparse values are below this

  // For each feature.
  std::vector<FeaturePlace> places;
  std::vector<u32> column_of;  // or kSparse
};

}  // namespace ramet
