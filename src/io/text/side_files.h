#pragma once

#include <string>

#include "io/table.h"

namespace ramet {

// Loads whichever of PATH.weight, .query, .init and .position exist.
void read_side_files(const std::string& path, size_t rows, Targets& targets);

}  // namespace ramet
