#pragma once

#include <vector>

#include "config/config.h"
#include "io/dataset.h"
#include "math/split_scan.h"

namespace ramet {

// The parameters of the split search, as host and device read them.
struct SplitSettings {
  SplitSettings(const Config& config, const Dataset& data);

  SplitRules rules;
  // Their entries are for each learner to fill in.
  std::vector<FeatureTraits> features;
};

}  // namespace ramet
