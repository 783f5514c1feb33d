// The counterparts of io/file_table.h for Parquet.
#pragma once

#include "config/config.h"
#include "io/feature_match.h"
#include "network/collective.h"

namespace ramet {

Table read_training_parquet(const std::string& path, const Config& config, Collective& collective);

Table read_parquet_like(const std::string& path, const Config& config, const InputSchema& schema,
                        const Needs& needs, Collective& collective);

// The columns that either lists, each once.
std::vector<size_t> columns_in_use(const std::vector<size_t>& features,
                                   std::span<const size_t> labels);

}  // namespace ramet
