#pragma once

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/integers.h"

namespace ramet {

inline constexpr size_t kCacheLine = 64;

std::shared_ptr<void> allocate_aligned(size_t bytes);

// Backed by a nameless file in the temporary folder, so that the system can page it out.
std::shared_ptr<void> allocate_on_disk(size_t bytes);

void touch_pages(void* memory, size_t bytes);

// Like vector(size), but the threads share the cost of first touching its pages, which is most of
// it.
template <typename T>
std::vector<T> large_vector(size_t size) {
  std::vector<T> values;
  values.reserve(size);
  touch_pages(values.data(), size * sizeof(T));
  values.resize(size);
  return values;
}

// The machine's, or a container's limit if that is lower.
size_t usable_memory_bytes();

// A large array, aligned to a cache line at least. It starts uninitialised, so that its pages are
// first touched by the threads that fill it.
template <typename T>
class HostBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  HostBuffer() = default;
  explicit HostBuffer(size_t size, bool is_on_disk = false)
      : memory_((is_on_disk ? allocate_on_disk : allocate_aligned)(size * sizeof(T))),
        size_(size),
        is_on_disk_(is_on_disk) {}
  // Part of a mapped file.
  HostBuffer(std::shared_ptr<void> memory, size_t size)
      : memory_(std::move(memory)), size_(size), is_on_disk_(true) {}
  HostBuffer(HostBuffer&&) noexcept = default;
  HostBuffer& operator=(HostBuffer&&) noexcept = default;

  size_t size() const { return memory_ ? size_ : 0; }
  bool empty() const { return size() == 0; }
  bool is_on_disk() const { return is_on_disk_; }
  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }

 private:
  std::shared_ptr<void> memory_;
  size_t size_ = 0;
  bool is_on_disk_ = false;
};

}  // namespace ramet
