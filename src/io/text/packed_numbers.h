#pragma once

#include <span>
#include <variant>
#include <vector>

#include "common/integers.h"

namespace ramet {

// Parsed numbers, held without loss in less room than their text took: as the narrowest integers
// over one power of ten that give back the same doubles, or else as doubles.
class PackedNumbers {
 public:
  PackedNumbers() = default;
  explicit PackedNumbers(std::span<const double> values);

  void read(size_t first, std::span<double> values) const;

 private:
  std::variant<std::vector<double>, std::vector<i8>, std::vector<i16>, std::vector<i32>> cells_;
  double divisor_ = 1;
};

}  // namespace ramet
