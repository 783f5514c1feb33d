#pragma once

#include <map>
#include <string>
#include <vector>

namespace ramet {

// For each feature, the bin bounds that must exist.
using ForcedBins = std::map<std::size_t, std::vector<double>>;

// An empty path forces none.
ForcedBins read_forced_bins(const std::string& path, std::size_t features);

}  // namespace ramet
