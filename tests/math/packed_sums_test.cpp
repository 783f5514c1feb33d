#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

#include "treelearner/histogram_message.h"

namespace ramet {
namespace {

TEST(PackedSums, WordsAddUpToTheSumsOfTheirFields) {
  std::mt19937_64 random(1);
  std::set<u32> widths;
  for (int trial = 0; trial < 20000; ++trial) {
    // Three ranks, whose rows and values are often as large as they can be.
    const i64 rows = (i64{4} << (random() % 30)) - static_cast<i64>(random() % 2);
    const i64 step = trial % 5 == 0 ? 1 + random() % 200 : i64{1} << (random() % 29);
    const Packing packing = packing_for(rows, static_cast<double>(step));
    widths.insert(words_per_entry(packing));
    const std::array<i64, 3> sizes{step, -step, static_cast<i64>(random() % step)};
    Sums expected = no_sums();
    std::array<i64, 3> message{};
    for (const i64 count : {rows / 2, rows - rows / 2 - 1, i64{1}}) {
      const Sums own{count * sizes[random() % 3], count * sizes[random() % 3], count};
      expected = add_sums(expected, own);
      std::array<i64, 3> words{};
      pack_entry(packing, own, words.data(), 0);
      std::ranges::transform(message, words, message.begin(), std::plus());
    }
    const Sums found = unpack_entry(packing, message.data(), 0);
    ASSERT_EQ(std::tie(found.gradient, found.hessian, found.count),
              std::tie(expected.gradient, expected.hessian, expected.count))
        << rows << " rows of " << step;
  }
  EXPECT_EQ(widths, (std::set<u32>{1, 2, 3}));
}

}  // namespace
}  // namespace ramet
