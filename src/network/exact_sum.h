#pragma once

#include <array>
#include <span>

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
ExactSum sum_over_rows(size_t rows, FunctionRef<double(size_t row)> term);

}  // namespace ramet
