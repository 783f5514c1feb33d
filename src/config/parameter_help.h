#pragma once

#include <string>

namespace ramet {

// For --help.
std::string parameters_as_text();
// The whole of docs/parameters.md.
std::string parameters_as_markdown();

}  // namespace ramet
