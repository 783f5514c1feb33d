#include "common/cgroup.h"

#include <filesystem>
#include <fstream>

#include "common/text.h"

namespace ramet {
namespace {

namespace fs = std::filesystem;

void lower(std::optional<size_t>& limit, size_t found) {
  limit = std::min(limit.value_or(found), found);
}

// A file that is absent, or says "max" or -1, sets no limit.
void apply_limits_in(const fs::path& group, CgroupLimits& limits) {
  i64 quota = 0;
  i64 period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) lower(limits.cores, ceil_div(quota, period));
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (size_t bytes = 0; std::ifstream(group / name) >> bytes) lower(limits.memory_bytes, bytes);
  }
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  std::ifstream memberships(fs::path(root) / "proc/self/cgroup");
  // Each line is id:controllers:path, with no controllers in version 2.
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3) continue;
    fs::path group = fs::path(root) / "sys/fs/cgroup" / fields[1];
    apply_limits_in(group, limits);
    for (const fs::path& step : fs::path(fields[2]).relative_path())
      apply_limits_in(group /= step, limits);
  }
  return limits;
}

}  // namespace ramet
