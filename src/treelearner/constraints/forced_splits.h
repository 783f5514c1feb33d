#pragma once

#include <array>
#include <string>
#include <vector>

#include "dataset/binning.h"

namespace ramet {

struct ForcedSplit {
  u32 feature;
  i32 threshold;                // a bin
  std::array<i32, 2> children;  // in the list, or -1
};

// In breadth-first order, which is the order in which they are made. An empty path forces none.
std::vector<ForcedSplit> read_forced_splits(const std::string& path, const Binning& binning);

}  // namespace ramet
