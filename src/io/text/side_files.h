#pragma once

#include <string>

#include "io/table.h"

namespace ramet {

// A file with a line for each row and a column for each output. Returns column after column.
std::vector<double> read_scores_file(const std::string& path, size_t& rows);

// Loads whichever of PATH.weight, .query, .init and .position exist.
void read_side_files(const std::string& path, size_t rows, Targets& targets);

}  // namespace ramet
