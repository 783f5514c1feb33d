#pragma once

#include "dataset/layout.h"
#include "dataset/thin_features.h"

namespace ramet {

// Decides the dense columns. No row is ever lost: features share a column only if no row at all has
// two of them outside their zero bins.
std::vector<Bundle> plan_columns(const Binning& binning, const ThinFeatures& thin, size_t rows,
                                 const Config& config, Collective& collective);

}  // namespace ramet
