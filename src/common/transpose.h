#pragma once

#include "common/integers.h"

namespace ramet {

// to[c * to_step + r] = from[r * from_step + c], for all rows r and columns c.
void transpose_bytes(const u8* from, size_t from_step, u8* to, size_t to_step, size_t rows,
                     size_t columns);

}  // namespace ramet
