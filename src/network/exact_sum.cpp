#include "network/exact_sum.h"

#include <limits>

#include "common/parallel.h"

namespace ramet {
namespace {

// Room for the carries out of the top digit.
using Digits = std::array<i64, kValueDigits + 4>;

// Brings every digit into [0, 65536), and returns false if the number is negative.
bool propagate_carries(Digits& digits) {
  i64 carry = 0;
  for (i64& digit : digits) {
    carry += digit;
    digit = carry & 0xffff;
    carry >>= 16;
  }
  return carry == 0;
}

}  // namespace

void ExactSum::add(const ExactSum& other) {
  for (int i = 0; i < kSumDigits; ++i) digits_[i] += other.digits_[i];
}

double ExactSum::value() const {
  using Limits = std::numeric_limits<double>;
  const bool above = digits_[kPositiveInfinities] != 0;
  const bool below = digits_[kNegativeInfinities] != 0;
  if (digits_[kNotNumbers] != 0 || (above && below)) return Limits::quiet_NaN();
  if (above || below) return above ? Limits::infinity() : -Limits::infinity();

  Digits magnitude{};
  i64 sign = -1;
  do {
    sign = -sign;
    magnitude.fill(0);
    for (int i = 0; i < kValueDigits; ++i) magnitude[i] = sign * digits_[i];
  } while (!propagate_carries(magnitude));

  // Two runs of three digits, each exact as a double, so that the sum rounds once.
  int top = static_cast<int>(magnitude.size()) - 1;
  while (top > 5 && magnitude[top] == 0) --top;
  const auto run = [&](int last) {
    return static_cast<double>(magnitude[last] << 32 | magnitude[last - 1] << 16 |
                               magnitude[last - 2]);
  };
  const double leading = run(top) * 0x1p48 + run(top - 3);
  return static_cast<double>(sign) * std::ldexp(leading, 16 * (top - 5) - 1075);
}

double ExactSum::total(Collective& collective) const {
  ExactSum all = *this;
  collective.sum(all.digits_);
  return all.value();
}

ExactSum sum_over_rows(size_t rows, FunctionRef<double(size_t)> term, size_t rows_per_task) {
  PerWorker<ExactSum> parts;
  parallel_ranges(rows, rows_per_task, [&](size_t begin, size_t end) {
    ExactSum& part = parts.local();
    for (size_t row = begin; row < end; ++row) part.add(term(row));
  });
  ExactSum sum;
  parts.for_each([&](const ExactSum& part) { sum.add(part); });
  return sum;
}

}  // namespace ramet
