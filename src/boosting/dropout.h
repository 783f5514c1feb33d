#pragma once

#include <span>
#include <vector>

#include "config/config.h"

namespace ramet {

// DART: the earlier rounds that one round trains without, and how all are then rescaled.
struct Dropout {
  std::vector<size_t> rounds;
  double learning_rate = 0;  // of the new trees
  double kept = 1;           // factor on the dropped ones
};

// `weights` has each earlier round's learning rate, as rescaled since. Drops nothing unless
// `boosting=dart`.
Dropout plan_dropout(const Config& config, size_t round, std::span<const double> weights);

}  // namespace ramet
