// Keeps each query on one rank. `group_column` is kNoColumn if the queries are not in a column.
#pragma once

#include <utility>

#include "config/config.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

bool has_queries_to_keep(const std::string& path, size_t group_column, const Config& config);

// The first of this rank's rows of a file that starts a query, or at least their number if none
// does. With `pre_partition`, it throws unless that is the first row.
size_t first_query_row(const Table& own, size_t group_column, const Config& config,
                       Collective& collective);

// For rows that were shared out by the caller. Throws if a query in a column spans two ranks.
void require_whole_queries(const Table& own, Collective& collective);

// From this rank's `begin` to the lowest of a later rank, or to `size`.
std::pair<u64, u64> until_next_rank(u64 begin, u64 size, Collective& collective);

}  // namespace ramet
