#pragma once

#include <string_view>
#include <vector>

#include "common/integers.h"

namespace ramet {

// Tells roughly whether a category was common in training, without holding any value: it is a Bloom
// filter with one hash. So a model can report unseen values, though it keeps only those that its
// splits use.
struct SeenValues {
  // Rarer values are left out, since they may be one person's.
  static constexpr size_t kFewestRows = 3;

  bool operator==(const SeenValues&) const = default;

  // A numeral has the key of its number.
  static u64 key_of(std::string_view word);
  static u64 key_of(double number);

  void reserve(size_t values);
  void insert(u64 key) { bits[key / 64 % bits.size()] |= u64{1} << key % 64; }
  bool may_contain(u64 key) const {
    return !bits.empty() && (bits[key / 64 % bits.size()] >> key % 64 & 1) != 0;
  }

  std::vector<u64> bits;
  // Of new rows like those of training, the share whose value is expected to be left out.
  double rare_share = 0;
};

}  // namespace ramet
