#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "common/integers.h"

namespace ramet {

// A set of features or of bins, in the words that the search reads.
struct BitSet {
  BitSet() = default;
  explicit BitSet(size_t size) : words(ceil_div(size, 32)) {}

  bool contains(size_t item) const { return (words[item / 32] >> item % 32 & 1) != 0; }
  void insert(size_t item) { words[item / 32] |= 1U << item % 32; }
  void erase(size_t item) { words[item / 32] &= ~(1U << item % 32); }

  bool meets(const BitSet& other) const {
    for (size_t i = 0; i < words.size(); ++i) {
      if ((words[i] & other.words[i]) != 0) return true;
    }
    return false;
  }

  std::vector<u32> items() const {
    std::vector<u32> found;
    for (size_t i = 0; i < words.size(); ++i) {
      for (u32 bits = words[i]; bits != 0; bits &= bits - 1)
        found.push_back(i * 32 + std::countr_zero(bits));
    }
    return found;
  }

  std::vector<u32> words;
};

}  // namespace ramet
