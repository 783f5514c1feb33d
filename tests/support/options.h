#pragma once

#include <string>
#include <vector>

#include "support/fixtures.h"

namespace ramet {

// A table of 9 features, the last two categorical, with labels and queries that suit the objective
// among `parameters`.
RandomTable table_for(const std::string& parameters, u64 seed = 1);

// Parameters for every objective, and for every other option that shapes a model.
const std::vector<std::string>& objective_cases();
const std::vector<std::string>& option_cases();

}  // namespace ramet
