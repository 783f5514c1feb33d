#pragma once

#include <string>

#include "config/config.h"
#include "io/feature_match.h"
#include "network/collective.h"

namespace ramet {

// Reads a training file, and finds out its schema.
Table read_training_table(const std::string& path, const Config& config,
                          Collective& collective = single_process());

// Reads a file with labels by a known schema.
Table read_table_like(const std::string& path, const Config& config, const InputSchema& schema,
                      const Needs& needs, Collective& collective = single_process());

}  // namespace ramet
