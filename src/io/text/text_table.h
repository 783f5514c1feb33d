#pragma once

#include <string>

#include "config/config.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// Reads a training file, and finds out its schema.
Table read_training_table(const std::string& path, const Config& config,
                          Collective& collective = single_process());

// Reads a file that follows a known schema. Features that are not needed may be absent.
Table read_table_like(const std::string& path, const Config& config, const InputSchema& schema,
                      std::vector<bool> is_needed, Collective& collective = single_process());

}  // namespace ramet
