#pragma once

#include <string>

#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// A file with a line for each row and a column for each output. Returns column after column.
std::vector<double> read_scores_file(const std::string& path, size_t& rows);

// Empty if there is none. A gzip file's side files may leave out the .gz.
std::string side_file_of(const std::string& data, const std::string& suffix);

// From a file of query sizes, which must add up to `rows`.
std::vector<u64> read_query_starts(const std::string& path, size_t rows);

// The rows that one rank has of a file.
struct RowShare {
  size_t first;
  size_t rows;
  size_t file_rows;
};

// Reads the initial scores of those rows.
void read_offsets(const std::string& path, RowShare share, Targets& targets);

// Those of PATH.weight, .query, .init and .position that exist.
std::vector<std::string> side_files_of(const std::string& path);
// Loads them. A `base_margin` that is not empty takes the place of PATH.init.
void read_side_files(const std::string& path, const std::string& base_margin, RowShare share,
                     Collective& collective, Targets& targets);

}  // namespace ramet
