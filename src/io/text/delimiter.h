#pragma once

#include <string>
#include <string_view>

#include "io/text/cell_splitter.h"

namespace ramet {

// The one delimiter that cuts the first rows, header and all, most evenly. Throws if two do so
// equally well. A file of one column gets a comma.
char find_delimiter(std::string_view head, Dialect dialect, const std::string& path);

}  // namespace ramet
