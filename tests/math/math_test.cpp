

#include "math/elementary.h"
#include "math/float_math.h"
#include "math/split_filter.h"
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

TEST(Math, FloatFunctionsKeepTwentyOneBits) {
  Draws draws(4);
  const auto error = [](double value, double exact) { return std::abs(value / exact - 1); };
  for (int i = 0; i < 200000; ++i) {
    const auto x = static_cast<float>((2 * draws.uniform() - 1) * draws.pick({1e-6, 1.0, 60.0}));
    const double odds = std::exp(static_cast<double>(x));
    ASSERT_LT(error(rough_exp(11 * x), std::exp(static_cast<double>(11 * x))), 0x1p-21) << x;
    ASSERT_LT(error(reciprocal(static_cast<float>(odds)), 1 / odds), 0x1p-21) << x;
    ASSERT_LT(error(chances_of(x).yes, odds / (1 + odds)), 0x1p-21) << x;
    ASSERT_LT(error(chances_of(x).no, 1 / (1 + odds)), 0x1p-21) << x;
  }
  EXPECT_EQ(chances_of(0).yes, 0.5F);
  EXPECT_TRUE(std::isnormal(chances_of(-3e38F).yes) && std::isnormal(rough_exp(-1e300)));
}

// Sums of any size, with a leaning to small ones, where ties and empty hessians are common.
Sums draw_sums(Draws& draws) {
  const auto size = [&] { return static_cast<i64>(draws.next() >> 4 >> draws.below(61)); };
  return {draws.pick({-1, 1}) * size(), draws.pick({-1, 1, 1, 1, 1, 1}) * size(), 1};
}

TEST(SplitFilter, NeverDropsACutThatReachesTheBar) {
  Draws draws(5);
  size_t tight = 0;
  for (int trial = 0; trial < 400000; ++trial) {
    // From huge weights to tiny hessians.
    const auto unit = [&] {
      return power_of_two(draws.pick({-20, 126 - static_cast<int>(draws.below(253))}));
    };
    const Cut cut{draw_sums(draws), draws.pick<u32>({kMissingLeft, kLowestCategories}), 0};
    LeafSearch leaf{};
    leaf.total = add_sums(cut.left, draws.pick({cut.left, draw_sums(draws)}));
    leaf.unit = {unit(), unit()};
    leaf.least_hessian = INT64_MIN;
    leaf.gain_floor = -1;
    leaf.bounds = {-draws.pick({HUGE_VAL, 1.0}), HUGE_VAL};
    leaf.step_bounds = kNone;
    SplitRules rules{};
    const double left = std::abs(static_cast<double>(cut.left.gradient)) * leaf.unit.gradient;
    rules.lambda_l1 = draws.pick({0.0, 1.0, left * (1 - std::ldexp(1, -draws.below(50)))});
    rules.lambda_l2 = draws.pick({0.0, 1.0, 1e-30, 1e30});
    rules.cat_l2 = 10;
    rules.adjusts_outputs = draws.below(2);
    // Hessians below zero are never feasible in a search.
    const Sums right = subtract_sums(leaf.total, cut.left);
    if (moments_of(cut.left, leaf.unit).hessian <= 0 || moments_of(right, leaf.unit).hessian <= 0)
      continue;

    const FeatureTraits feature{};
    FeatureScan scan{no_split(), 0, kNone};
    try_cut(&rules, &leaf, {}, &feature, &scan, cut);
    const SplitFilter filter = make_filter(&rules, leaf.unit, 1);
    const float bar = filter_bar(filter, scan.best.children_gain);
    const float bound = cut_bound(&rules, &leaf, filter, cut);
    ASSERT_GE(bound, bar) << trial;

    // Two ranks share out the rows of both sides.
    const auto part_of = [&](Sums all) -> Sums {
      const i64 step = all.gradient / 2 + all.gradient / draws.pick({-8, 4, 1 << 30});
      return all.count < 2 ? all : Sums{step, all.hessian / 2, all.count / 2};
    };
    const Sums own_left = part_of(cut.left);
    const Sums own = add_sums(own_left, part_of(right));
    const SplitFilter shared = make_filter(&rules, leaf.unit, 2);
    ASSERT_GE(
        double{part_bound(shared, own, own_left)} +
            part_bound(shared, subtract_sums(leaf.total, own), subtract_sums(cut.left, own_left)),
        bar)
        << trial;
    tight += bar > 0 && bound < bar * 1.0001 ? 1 : 0;
  }
  EXPECT_GT(tight, 30000);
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
