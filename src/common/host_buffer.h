#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "common/integers.h"

namespace ramet {

struct AlignedDelete {
  void operator()(void* memory) const;
};

void* allocate_aligned(size_t bytes);

// A large array, aligned to a cache line at least. It starts uninitialised, so that its pages are
// first touched by the threads that fill it.
template <typename T>
class HostBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  HostBuffer() = default;
  explicit HostBuffer(size_t size)
      : items_(static_cast<T*>(allocate_aligned(size * sizeof(T)))), size_(size) {}

  size_t size() const { return items_ ? size_ : 0; }
  bool empty() const { return size() == 0; }
  T* data() { return items_.get(); }
  const T* data() const { return items_.get(); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }

 private:
  std::unique_ptr<T, AlignedDelete> items_;
  size_t size_ = 0;
};

}  // namespace ramet
