#include "common/usable_cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "common/cgroup.h"

namespace ramet {
namespace {

size_t allowed_cores() {
  // It may be a list such as "4,2", whose first number is for the outermost loops.
  const char* asked = std::getenv("OMP_NUM_THREADS");
  if (const long count = asked != nullptr ? std::strtol(asked, nullptr, 10) : 0; count > 0)
    return count;
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) return CPU_COUNT(&mask);
  return std::thread::hardware_concurrency();  // more cores than a mask holds
}

}  // namespace

size_t usable_cores() {
  static const size_t cores = [] {
    const size_t allowed = allowed_cores();
    return std::min(read_cgroup_limits().cores.value_or(allowed), allowed);
  }();
  return cores;
}

}  // namespace ramet
