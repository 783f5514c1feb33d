#pragma once

#include <array>
#include <span>
#include <vector>

#include "common/function_ref.h"
#include "math/exact_terms.h"
#include "network/collective.h"

namespace ramet {

// A sum of doubles with no rounding before the end, and so the same in any order.
class ExactSum {
 public:
  void add(double x) {
    const ExactTerm term = exact_term(x);
    for (int i = 0; i < kTermDigits; ++i) digits_[term.first + i] += term.digits[i];
  }
  void add(const ExactSum& other);
  std::span<i64, kSumDigits> digits() { return digits_; }

  // Of this process's terms, within an ulp.
  double value() const;
  // Of the terms of all ranks.
  double total(Collective& collective) const;

 private:
  std::array<i64, kSumDigits> digits_{};
};

// Sums term(row) over all rows, in parallel.
ExactSum sum_over_rows(size_t rows, FunctionRef<double(size_t row)> term,
                       size_t rows_per_task = 8192);

// A power of two that turns values into integers whose sum fits, if their sizes add up to `total`.
inline double integer_scale(double total) {
  return total > 0x1p-900 ? std::ldexp(1.0, 60 - std::ilogb(total)) : 1;
}

}  // namespace ramet
