#include "common/transpose.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace ramet {
namespace {

constexpr size_t kSide = 16;
using Square = std::array<u8, kSide * kSide>;

// A perfect shuffle rotates the bits of each index, so four of them swap row and column.
void shuffle(const Square& from, Square& to) {
  for (size_t i = 0; i < from.size() / 2; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = from[from.size() / 2 + i];
  }
}

void transpose_square(const u8* from, size_t from_step, u8* to, size_t to_step, size_t rows,
                      size_t columns) {
  Square a{};
  Square b;
  for (size_t row = 0; row < rows; ++row)
    std::memcpy(&a[row * kSide], from + row * from_step, columns);
  shuffle(a, b);
  shuffle(b, a);
  shuffle(a, b);
  shuffle(b, a);
  for (size_t column = 0; column < columns; ++column)
    std::memcpy(to + column * to_step, &a[column * kSide], rows);
}

}  // namespace

[[gnu::flatten]] void transpose_bytes(const u8* from, size_t from_step, u8* to, size_t to_step,
                                      size_t rows, size_t columns) {
  // Bands of a cache line, so that each line written is filled while it is at hand.
  constexpr size_t kBand = 64;
  for (size_t band = 0; band < rows; band += kBand) {
    for (size_t column = 0; column < columns; column += kSide) {
      for (size_t row = band; row < std::min(rows, band + kBand); row += kSide) {
        const u8* source = from + row * from_step + column;
        u8* target = to + column * to_step + row;
        if (row + kSide <= rows && column + kSide <= columns) {
          transpose_square(source, from_step, target, to_step, kSide, kSide);
        } else {
          transpose_square(source, from_step, target, to_step, std::min(kSide, rows - row),
                           std::min(kSide, columns - column));
        }
      }
    }
  }
}

}  // namespace ramet
