#pragma once

#include <string>

namespace ramet {

// The Python whose PyArrow reads Parquet: that of the variable RAMET_PYTHON, or else the one that
// was set here, or else the build's.
std::string python_for_parquet();
void set_python_for_parquet(std::string program);

}  // namespace ramet
