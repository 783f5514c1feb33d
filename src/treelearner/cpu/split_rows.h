#pragma once

#include "treelearner/cpu/row_order.h"

namespace ramet {

// Writes the rows that go left from the front of `out` and the others from its back, and returns
// how many went left. Both ends are written each time, since a branch on the side would be
// unpredictable.
template <typename IsLeft>
size_t split_with(RowSpan rows, u32* out, const IsLeft& is_left) {
  u32* left = out;
  u32* right = out + rows.size;
  const auto place = [&](u32 row) {
    const size_t goes = is_left(row);
    *left = row;
    right[-1] = row;
    left += goes;
    right -= 1 - goes;
  };
  if (rows.list == nullptr) {
    for (u32 row = rows.first; row < rows.first + rows.size; ++row) place(row);
  } else {
    for (const u32 row : std::span(rows.list + rows.first, rows.size)) place(row);
  }
  return left - out;
}

}  // namespace ramet
