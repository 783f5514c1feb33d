#pragma once

#include <memory>

#include "io/text/text_file.h"
#include "network/collective.h"

namespace ramet {

// Opens this rank's rows: a stretch of a file that all ranks share, or with `pre_partition` a file
// of its own. The layout is the one that a single process would find in the rows of all ranks.
std::unique_ptr<TextFile> open_shard(const std::string& path, const Config& config,
                                     const InputSchema* known, Collective& collective);

// Moves the cuts of a shared file to the starts of queries, or checks that the ranks' own files
// split none. Call it before any row is read. `group_column` may be kNoColumn.
void keep_queries_whole(TextFile& file, size_t group_column, const Config& config,
                        Collective& collective);

}  // namespace ramet
