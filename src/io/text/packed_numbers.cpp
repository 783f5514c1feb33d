#include "io/text/packed_numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ramet {
namespace {

template <typename Integer>
constexpr Integer kMissing = std::numeric_limits<Integer>::min();

// Exact below 2^51.
double nearest_integer(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

template <typename Integer>
std::vector<Integer> scaled(std::span<const double> values, double divisor) {
  std::vector<Integer> cells(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    cells[i] = std::isnan(values[i]) ? kMissing<Integer>
                                     : static_cast<Integer>(nearest_integer(values[i] * divisor));
  }
  return cells;
}

}  // namespace

PackedNumbers::PackedNumbers(std::span<const double> values) {
  constexpr double kLargest = std::numeric_limits<i32>::max();
  double largest = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    largest = std::max(largest, std::abs(value));
    // A value that is exact over one power of ten stays so over a higher one.
    while (largest * divisor_ < kLargest && divisor_ <= 1e15 &&
           nearest_integer(value * divisor_) / divisor_ != value) {
      divisor_ *= 10;
    }
    if (largest * divisor_ >= kLargest || divisor_ > 1e15) {
      cells_ = std::vector<double>(values.begin(), values.end());
      return;
    }
  }
  if (largest * divisor_ < std::numeric_limits<i8>::max()) {
    cells_ = scaled<i8>(values, divisor_);
  } else if (largest * divisor_ < std::numeric_limits<i16>::max()) {
    cells_ = scaled<i16>(values, divisor_);
  } else {
    cells_ = scaled<i32>(values, divisor_);
  }
}

void PackedNumbers::read(size_t first, std::span<double> values) const {
  const double divisor = divisor_;
  std::visit(
      [&]<typename Stored>(const std::vector<Stored>& cells) {
        for (size_t i = 0; i < values.size(); ++i) {
          const Stored cell = cells[first + i];
          if constexpr (std::is_integral_v<Stored>) {
            values[i] = cell == kMissing<Stored> ? std::numeric_limits<double>::quiet_NaN()
                                                 : cell / divisor;
          } else {
            values[i] = cell;
          }
        }
      },
      cells_);
}

}  // namespace ramet
