#pragma once

#include "ocl/launcher.h"

namespace ramet {

// Sorts lists of unsigned keys that follow each other in a buffer, each by itself.
class DeviceSort {
 public:
  // `key_bytes` is 4 or 8.
  DeviceSort(ocl::Launcher& launcher, size_t most_lists, u32 list_size, size_t key_bytes);

  // Before run() and after.
  const ocl::Buffer& keys() const { return keys_; }
  void run(size_t lists);

 private:
  ocl::Launcher& launcher_;
  u32 list_size_;
  u32 tiles_;
  size_t key_bytes_;
  ocl::Buffer keys_;
  ocl::Buffer spare_;
  ocl::Buffer counts_;
};

}  // namespace ramet
