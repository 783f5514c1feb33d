#include "common/lasting_memory.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace ramet {
namespace {

std::mutex mutex;

std::vector<std::span<std::byte>>& noted() {
  static auto* const list = new std::vector<std::span<std::byte>>();
  return *list;
}

}  // namespace

void note_lasting_memory(std::span<std::byte> memory) {
  const std::lock_guard lock(mutex);
  noted().push_back(memory);
}

std::span<std::byte> lasting_memory_at(const std::byte* start) {
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(noted(), start, &std::span<std::byte>::data);
  return found == noted().end() ? std::span<std::byte>() : *found;
}

}  // namespace ramet
