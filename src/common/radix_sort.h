#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "common/integers.h"

namespace ramet {

// Sorts by a 64-bit key. Digits that all keys share cost no pass, which halves the work for
// doubles that were floats.
template <typename Item, typename KeyOf>
void radix_sort(std::vector<Item>& items, std::vector<Item>& scratch, const KeyOf& key_of) {
  constexpr unsigned kDigitBits = 11;
  constexpr size_t kDigitValues = size_t{1} << kDigitBits;
  if (items.size() < kDigitValues / 4) {
    std::ranges::sort(items, {}, key_of);
    return;
  }
  u64 varying = 0;
  for (const Item& item : items) varying |= key_of(item) ^ key_of(items[0]);
  scratch.resize(items.size());
  for (unsigned shift = 0; shift < 64; shift += kDigitBits) {
    while (shift < 64 && (varying >> shift & 1) == 0) ++shift;
    if (shift == 64) break;
    const auto digit_of = [&](const Item& item) {
      return key_of(item) >> shift & (kDigitValues - 1);
    };
    std::array<u32, kDigitValues> starts{};
    for (const Item& item : items) ++starts[digit_of(item)];
    u32 total = 0;
    for (u32& start : starts) total += std::exchange(start, total);
    for (const Item& item : items) scratch[starts[digit_of(item)]++] = item;
    items.swap(scratch);
  }
}

}  // namespace ramet
