

#include "math/elementary.h"
#include "math/ordered_key.h"
#include "network/exact_sum.h"
#include "support/fixtures.h"
#include "treelearner/cpu/host_gradients.h"

namespace ramet {
namespace {

double ulps(double value, long double exact) {
  return static_cast<double>(std::abs(value - exact) / std::ldexp(1.0L, std::ilogb(exact) - 52));
}

TEST(Math, ExpAndLogAreWithinTwoUlp) {
  Draws draws(1);
  for (int i = 0; i < 200000; ++i) {
    const double x = (2 * draws.uniform() - 1) * draws.pick({1e-6, 1.0, 30.0, 700.0});
    ASSERT_LE(ulps(portable_exp(x), std::exp(static_cast<long double>(x))), 2) << x;
    const double y = std::exp(x);
    ASSERT_LE(ulps(portable_log(y), std::log(static_cast<long double>(y))), 2) << y;
  }
  EXPECT_EQ(portable_exp(0), 1);
  EXPECT_EQ(portable_log(1), 0);
  EXPECT_TRUE(std::isnormal(portable_exp(-1e300)) && std::isnormal(portable_exp(1e300)));
}

TEST(Math, OrderedKeysKeepOrder) {
  const std::vector<double> values{-HUGE_VAL, -2, -1e-300, 0, 1e-300, 3, HUGE_VAL};
  for (size_t i = 1; i < values.size(); ++i)
    EXPECT_LT(ordered_key(values[i - 1]), ordered_key(values[i]));
  for (const double value : values) EXPECT_EQ(value_of_key(ordered_key(value)), value);
  EXPECT_EQ(ordered_key(-0.0), ordered_key(0.0));
}

TEST(Math, ExactSumLosesNothingToCancellation) {
  Draws draws(2);
  for (int trial = 0; trial < 200; ++trial) {
    const double kept = std::ldexp(draws.bell(), static_cast<int>(draws.below(1800)) - 900);
    std::vector<double> terms(50);
    for (double& term : terms)
      term = std::ldexp(draws.bell(), static_cast<int>(draws.below(2000)) - 1000);
    ExactSum sum;
    for (const double term : terms) sum.add(term);
    sum.add(kept);
    for (const double term : terms) sum.add(-term);
    ASSERT_EQ(sum.value(), kept);
  }
}

TEST(Math, ExactSumKeepsInfinitiesApart) {
  ExactSum sum;
  EXPECT_EQ(sum.value(), 0);
  sum.add(HUGE_VAL);
  EXPECT_EQ(sum.value(), HUGE_VAL);
  sum.add(-HUGE_VAL);
  EXPECT_TRUE(std::isnan(sum.value()));
}

float scale_for(const std::vector<GradientPair>& pairs) {
  return choose_scale(
      take_host_census(pairs.data(), {nullptr, 0, static_cast<u32>(pairs.size())}).gradients);
}

TEST(Math, TypicalGradientKeepsTwentyBitsBesideAnOutlier) {
  std::vector<GradientPair> pairs(10000, {0.3F, 1});
  pairs[5].gradient = 1e9;
  EXPECT_EQ(std::bit_width(static_cast<u64>(round_to_even(0.3F * scale_for(pairs)))), 20);
}

TEST(Math, TotalsNeverOverflow) {
  Draws draws(3);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<GradientPair> pairs(1 + draws.below(3000));
    const int spread = draws.pick({1, 40, 230});
    for (GradientPair& pair : pairs) {
      pair = gradient_pair(
          std::ldexp(1 + draws.uniform(), 126 - static_cast<int>(draws.below(spread))), 1);
    }
    long double total = 0;
    const float scale = scale_for(pairs);
    for (const GradientPair& pair : pairs)
      total += static_cast<long double>(pair.gradient) * scale + 1;
    ASSERT_LT(total, 0x1p62L);
  }
}

TEST(Math, PositiveHessianNeverRoundsToZero) {
  EXPECT_EQ(quantize({0, 1e-30F}, {1, 1}).hessian, 1);
  EXPECT_EQ(quantize({0, 0}, {1, 1}).hessian, 0);
}

}  // namespace
}  // namespace ramet
