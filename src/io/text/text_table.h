#pragma once

#include <string>

#include "io/binning.h"
#include "io/table.h"

namespace ramet {

// Reads a training file, and finds out its schema.
Table read_training_table(const std::string& path, const Config& config);

// Reads a file that follows the schema of a training table.
Table read_validation_table(const std::string& path, const Config& config, const Binning& binning);

}  // namespace ramet
