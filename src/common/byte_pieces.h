// An array that moves between two devices passes through the host a piece at a time, so that one
// device sends the next piece while the other takes the last.
#pragma once

#include <cstddef>
#include <span>

#include "common/function_ref.h"

namespace ramet {

// Each is called with a piece's offset in the whole array.
using TakePiece = FunctionRef<void(size_t offset, std::span<const std::byte> piece)>;
using FillPiece = FunctionRef<void(size_t offset, std::span<std::byte> piece)>;

}  // namespace ramet
