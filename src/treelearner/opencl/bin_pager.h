#pragma once

#include <array>
#include <vector>

#include "common/function_ref.h"
#include "ocl/queue.h"

namespace ramet {

// Streams the bins that do not fit on a device through two page buffers. A queue of its own fills
// one while the kernels read the other.
class BinPager {
 public:
  // A block's records, sparse starts and sparse values.
  using HostPage = std::array<std::span<const std::byte>, 3>;
  using DevicePage = std::array<ocl::Buffer, 3>;

  // The pages' memory must outlive this. With `pins`, it is copied to pinned memory once, instead
  // of on its way each time.
  BinPager(ocl::Queue& queue, std::vector<HostPage> pages, bool pins);

  // `meanwhile` queues other work while the first page is on its way. `use` queues the kernels of a
  // page.
  void stream(FunctionRef<void()> meanwhile, FunctionRef<void(size_t page, const DevicePage&)> use);

 private:
  void fetch(size_t page);

  ocl::Queue& queue_;
  ocl::Queue copies_;
  std::vector<HostPage> pages_;
  std::vector<ocl::PinnedMemory> pinned_;
  std::array<DevicePage, 2> buffers_;
};

}  // namespace ramet
