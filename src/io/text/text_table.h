// The counterparts of io/file_table.h for delimited and LibSVM files.
#pragma once

#include "config/config.h"
#include "io/feature_match.h"
#include "network/collective.h"

namespace ramet {

Table read_training_text(const std::string& path, const Config& config, Collective& collective);

Table read_text_like(const std::string& path, const Config& config, const InputSchema& schema,
                     const Needs& needs, Collective& collective);

}  // namespace ramet
