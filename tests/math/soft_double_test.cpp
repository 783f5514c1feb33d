#include "math/soft_double.h"

#include <bit>
#include <cmath>

#include "support/fixtures.h"

namespace ramet {
namespace {

// Near each other, the edges of the range, and halfway cases, far more often than by chance.
u64 draw_bits(Draws& draws) {
  const auto exponent =
      draws.pick<u64>({0, 1, 2046, 2047, 1023 + draws.below(56), draws.below(2048)});
  const u64 fraction = draws.next() >> draws.below(64) << draws.below(64);
  return draws.next() << 63 | exponent << 52 | fraction >> 12;
}

TEST(SoftDoubles, EqualTheHardwares) {
  Draws draws(1);
  const auto same = [](u64 bits, double expected) {
    return std::isnan(expected) ? soft_is_nan(bits) : bits == std::bit_cast<u64>(expected);
  };
  for (int trial = 0; trial < 500000; ++trial) {
    const u64 a = draw_bits(draws);
    const u64 b = draw_bits(draws);
    const auto x = std::bit_cast<double>(a);
    const auto y = std::bit_cast<double>(b);
    const auto narrow = static_cast<u32>(a >> 32);
    ASSERT_TRUE(same(soft_add(a, b), x + y) && same(soft_multiply(a, b), x * y) &&
                same(soft_divide(a, b), x / y) && soft_less(a, b) == (x < y) &&
                same(soft_from_float(narrow), std::bit_cast<float>(narrow)))
        << std::hexfloat << x << " and " << y;
    const auto whole = static_cast<i64>(draws.next()) >> draws.below(64);
    ASSERT_TRUE(same(soft_from_integer(whole), static_cast<double>(whole))) << whole;
    const double size = std::abs(x);
    ASSERT_TRUE(!std::isfinite(x) || same(soft_square_root(soft_abs(a)), std::sqrt(size))) << x;
    ASSERT_TRUE(!(size < 0x1p63) || soft_to_integer(a) == static_cast<i64>(x)) << x;
    ASSERT_TRUE(!(size > 1e-37 && size < 3e38) ||
                soft_to_float(a) == float_bits(static_cast<float>(x)))
        << x;
  }
}

}  // namespace
}  // namespace ramet
