// The limits that a container or a service manager puts on this process.
#pragma once

#include <optional>
#include <string>

#include "common/integers.h"

namespace ramet {

struct CgroupLimits {
  std::optional<size_t> cores;
  std::optional<size_t> memory_bytes;
};

// The least among the process's groups and all groups above them, in either version of cgroups.
// `root` is the folder that has proc/ and sys/.
CgroupLimits read_cgroup_limits(const std::string& root = "/");

}  // namespace ramet
