// Host memory that lasts to the end of the process, and that much passes through. One driver has
// pinned it, and another may want to as well.
#pragma once

#include <cstddef>
#include <span>

namespace ramet {

void note_lasting_memory(std::span<std::byte> memory);

// The whole of the noted memory that starts there, or nothing.
std::span<std::byte> lasting_memory_at(const std::byte* start);

}  // namespace ramet
