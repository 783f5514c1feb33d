#pragma once

#include <map>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace ramet {

// A feature that a dataset is to gain.
struct NewFeature {
  BinnedFeature feature;
  std::vector<u16> bins;             // of each row
  std::vector<double> raw_values{};  // if the dataset has those, and they are not its column's
  bool is_sparse = false;            // only if it comes after all of the dataset's own
};

// Each feature of the binning is one of `news`, which are in the same order, or else one of the
// dataset's own. The copy has no source columns.
Dataset copy_with_binning(const Dataset& data, const std::shared_ptr<const Binning>& binning,
                          std::span<const NewFeature> news);

// `rows` are in order, and may repeat. A query keeps those of its rows that are among them.
Dataset copy_rows(const Dataset& data, std::span<const u32> rows, bool is_on_disk = false);
Dataset copy_row_range(const Dataset& data, size_t first, size_t end, bool is_on_disk = false);

// Only their targets, and nothing of where their labels came from.
Targets pick_targets(const Targets& all, size_t all_rows, std::span<const u32> rows);

}  // namespace ramet
