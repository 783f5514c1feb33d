#include "ocl/advice.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "common/error.h"
#include "common/text.h"

namespace ramet::ocl {
namespace {

namespace fs = std::filesystem;

bool can_load(const std::string& library) {
  return dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

// Each ICD file, and the library that it names.
std::map<std::string, std::string> registered_drivers(const fs::path& place) {
  std::vector<fs::path> files{place};
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(place, no_folder)) files.push_back(entry.path());
  std::map<std::string, std::string> drivers;
  for (const fs::path& file : files) {
    std::string line;
    if (file.extension() == ".icd" && std::getline(std::ifstream(file), line))
      drivers[file] = trim(line);
  }
  return drivers;
}

}  // namespace

std::string advice_without_gpu(std::span<const std::string> idle_platforms) {
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/etc/OpenCL/vendors";
  const auto drivers = registered_drivers(folder);
  std::vector<std::string> lines;
  if (drivers.empty())
    lines.push_back(fmt::format("{} has no ICD file, so no OpenCL driver is registered.", folder));
  for (const auto& [file, library] : drivers) {
    if (!can_load(library))
      lines.push_back(fmt::format("{} names {}, which cannot be loaded.", file, library));
  }
  for (const auto& names :
       {std::pair("NVIDIA", "libnvidia-opencl.so.1"), {"AMD", "libamdocl64.so"}}) {
    const auto is_its_own = [&](const auto& driver) {
      return driver.second.ends_with(names.second);
    };
    if (std::ranges::any_of(drivers, is_its_own) || !can_load(names.second)) continue;
    lines.push_back(
        fmt::format("{0}'s driver is installed, but has no ICD file. Register it with: mkdir -p "
                    "{1} && echo {2} > {1}/{3}.icd",
                    names.first, folder, names.second, lower_case(names.first)));
    return join(lines, "\n");
  }
  if (std::ranges::count(idle_platforms, "rusticl") > 0 && std::getenv("RUSTICL_ENABLE") == nullptr)
    lines.emplace_back(
        "Mesa's rusticl is not enabled: set RUSTICL_ENABLE=radeonsi for AMD, or iris for Intel.");
  lines.emplace_back(
      "For a GPU, install its OpenCL driver: nvidia-opencl-icd, intel-opencl-icd, AMD's ROCm or "
      "mesa-opencl-icd. "
      "With pocl-opencl-icd, device_type=opencl runs on the CPU.");
  return join(lines, "\n");
}

}  // namespace ramet::ocl
