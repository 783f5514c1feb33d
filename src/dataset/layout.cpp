#include "dataset/layout.h"

#include <algorithm>

#include "common/error.h"

namespace ramet {
namespace {

// In a bundle, value 0 says that every feature is in its zero bin.
u32 stored_values(std::span<const BinnedFeature> features, const Bundle& bundle) {
  u32 values = 1;
  for (const u32 feature : bundle) values += features[feature].mapper.bins() - 1;
  return values;
}

std::vector<ColumnGroup> group_columns(std::span<const u32> column_values) {
  const auto count = static_cast<u32>(column_values.size());
  std::vector<ColumnGroup> groups;
  u32 placed = 0;
  u32 bytes = 0;
  for (const u32 bits : {16, 8, 4}) {
    ColumnGroup group{bits, bytes, placed, 0};
    const u32 fits_narrower = bits == 4 ? 0 : 1U << bits / 2;
    while (placed + group.columns < count &&
           column_values[placed + group.columns] > fits_narrower) {
      ++group.columns;
    }
    if (group.columns == 0) continue;
    const u32 per_tile = group.columns_per_tile();
    if (bits == 8) {
      // Narrow columns fill the last tile, and get tiles of their own only if that saves one.
      group.columns = round_up(group.columns, per_tile);
      if (placed + group.columns + per_tile >= count) group.columns = count - placed;
    }
    placed += group.columns;
    bytes += ceil_div(group.columns, per_tile) * kTileBytes;
    groups.push_back(group);
  }
  return groups;
}

}  // namespace

Layout::Layout(std::span<const BinnedFeature> features, std::vector<Bundle> dense_bundles)
    : bundles(std::move(dense_bundles)),
      places(features.size()),
      column_of(features.size(), kSparse) {
  std::ranges::stable_sort(bundles, std::greater(),
                           [&](const Bundle& bundle) { return stored_values(features, bundle); });
  for (const Bundle& bundle : bundles) column_values.push_back(stored_values(features, bundle));
  groups = group_columns(column_values);

  for (const ColumnGroup& group : groups) {
    for (u32 i = 0; i < group.columns; ++i) {
      const Bundle& bundle = bundles[group.first_column + i];
      const bool alone = bundle.size() == 1;
      u32 next_value = alone ? 0 : 1;
      for (const u32 feature : bundle) {
        const BinMapper& mapper = features[feature].mapper;
        places[feature] = {group.bits, group.first_byte * 8 + i * group.bits, next_value,
                           mapper.bins(), alone ? kNoBin : static_cast<i32>(mapper.bin_of(0))};
        column_of[feature] = group.first_column + i;
        next_value += mapper.bins() - 1;
      }
    }
    used_bytes = group.first_byte + ceil_div(size_t{group.columns} * group.bits, 8);
  }
  record_bytes = round_up(used_bytes, kTileBytes);
  // Long records start on a cache line, so that reading a part of one touches no more lines than
  // needed.
  if (record_bytes > 256) record_bytes = round_up(record_bytes, 64);

  size_t all_bins = 0;
  for (size_t feature = 0; feature < features.size(); ++feature) {
    const BinMapper& mapper = features[feature].mapper;
    all_bins += mapper.bins();
    if (column_of[feature] != kSparse) continue;
    places[feature] = {kSparseBits, 0, sparse_values, mapper.bins(), mapper.bin_of(0)};
    sparse_values += mapper.bins() - 1;
  }
  constexpr size_t kMostTotalBins = size_t{1} << 28;
  if (all_bins > kMostTotalBins) {
    fail(ErrorKind::kData, "the features have {} bins in all; the limit is {}. Lower max_bin",
         all_bins, kMostTotalBins);
  }
}

}  // namespace ramet
