// A display's watchdog resets a GPU whose kernel runs for long.
#include "support/fixtures.h"
#include "treelearner/opencl/device_bins.h"

namespace ramet {
namespace {

TEST(ShortLaunches, RankingLaunchesCoverAllRowsWithFewPairsEach) {
  Draws draws(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<u32> starts{0};
    std::vector<size_t> size_of_query;
    for (size_t queries = 1 + draws.below(20); queries > 0; --queries) {
      const u32 size = 1 + draws.below(draws.pick({3, 100, 3000}));
      starts.push_back(starts.back() + size);
      size_of_query.resize(starts.back(), size);
    }
    const size_t most = draws.pick({1, 5000, 1000000});
    size_t row = 0;
    for (const u32 end : cut_by_pairs(starts, most)) {
      ASSERT_GT(end, row);
      const bool has_one_row = end == row + 1;
      size_t pairs = 0;
      while (row < end) pairs += size_of_query[row++];
      ASSERT_TRUE(pairs <= most || has_one_row);
      ASSERT_TRUE(row == starts.back() || pairs + size_of_query[row] > most);
    }
    ASSERT_EQ(row, starts.back());
  }
}

TEST(ShortLaunches, BlocksAndRankingLaunchesFollowTheComputeUnits) {
  constexpr u32 kQueryRows = 30000;
  const auto data = RandomTable({.rows = 2 * kQueryRows, .smooth = 1}).dataset("");
  data->targets.query_starts = {0, kQueryRows, 2 * kQueryRows};
  ocl::DeviceInfo device = ocl::capped_device(ocl::DeviceSettings(Config("device=opencl")));
  device.compute_units = 1;
  ocl::Queue queue(device);
  const auto blocks = DeviceBins::of(queue, *data, {1000, 0, true});
  ASSERT_EQ(blocks->size(), 2);
  EXPECT_GE((*blocks)[0].query_launch_ends.size(), size_t{kQueryRows} * kQueryRows >> 27);
}

}  // namespace
}  // namespace ramet
