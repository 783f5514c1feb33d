#pragma once

#include <map>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace ramet {

// A feature that takes the place of one of a dataset's, or stands beside it.
struct NewFeature {
  BinnedFeature feature;
  std::vector<u16> bins;  // of each row
  bool keeps_old = false;
};

// By the number of the old feature, which must have a column of its own.
Dataset copy_with_features(const Dataset& data, const std::map<size_t, NewFeature>& news);

// `rows` are in order, and may repeat. A query keeps those of its rows that are among them.
Dataset copy_rows(const Dataset& data, std::span<const u32> rows, bool is_on_disk = false);
Dataset copy_row_range(const Dataset& data, size_t first, size_t end, bool is_on_disk = false);

// Only their targets, and nothing of where their labels came from.
Targets pick_targets(const Targets& all, size_t all_rows, std::span<const u32> rows);

}  // namespace ramet
