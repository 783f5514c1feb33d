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

// Objectives with several outputs or with events, and vector leaves with each option that they
// take.
struct OutputCase {
  // With that many targets. If there are several, some labels are missing.
  RandomTable table(u64 seed) const;

  std::string parameters;
  size_t targets = 1;
};
const std::vector<OutputCase>& output_cases();

}  // namespace ramet
