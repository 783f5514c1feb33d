#pragma once

#include <string>
#include <vector>

namespace ramet {

// A file to be written, and the parameter that names it.
struct NamedOutput {
  std::string parameter;
  std::string path;
};

// Finds out before the work, not after it, if a result could not be saved, or would overwrite an
// input or another result. Empty paths are passed over.
void check_outputs(const std::vector<NamedOutput>& outputs, const std::vector<std::string>& inputs);

}  // namespace ramet
