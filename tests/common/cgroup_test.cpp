#include "common/cgroup.h"

#include <filesystem>

#include "support/fixtures.h"

namespace ramet {
namespace {

CgroupLimits limits_with(std::initializer_list<std::pair<std::string, std::string>> files) {
  const TemporaryFolder folder;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(folder.path(name)).parent_path());
    folder.write(name, text);
  }
  return read_cgroup_limits(folder.path(""));
}

TEST(Cgroups, TheLeastLimitAmongTheAncestorsCounts) {
  const CgroupLimits limits = limits_with({{"proc/self/cgroup", "0::/slice/job\n"},
                                           {"sys/fs/cgroup/slice/cpu.max", "250000 100000\n"},
                                           {"sys/fs/cgroup/slice/memory.max", "9000\n"},
                                           {"sys/fs/cgroup/slice/job/cpu.max", "max 100000\n"},
                                           {"sys/fs/cgroup/slice/job/memory.max", "4000\n"},
                                           {"sys/fs/cgroup/other/cpu.max", "1 100000\n"}});
  EXPECT_EQ(limits.cores, 3);
  EXPECT_EQ(limits.memory_bytes, 4000);
}

TEST(Cgroups, VersionOneHasAFolderForEachController) {
  const CgroupLimits limits =
      limits_with({{"proc/self/cgroup", "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.cores, 2);
  EXPECT_EQ(limits.memory_bytes, std::nullopt);
}

}  // namespace
}  // namespace ramet
