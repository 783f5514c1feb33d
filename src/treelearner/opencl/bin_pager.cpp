#include "treelearner/opencl/bin_pager.h"

#include <algorithm>

#include "common/parallel.h"

namespace ramet {

BinPager::BinPager(ocl::Queue& queue, std::vector<HostPage> pages, bool pins)
    : queue_(queue), copies_(queue.device()), pages_(std::move(pages)) {
  for (size_t part = 0; part < DevicePage().size(); ++part) {
    size_t most = 0;
    for (HostPage& page : pages_) {
      const std::span<const std::byte> bytes = page[part];
      most = std::max(most, bytes.size());
      if (!pins || bytes.empty()) continue;
      std::byte* const copy = pinned_.emplace_back(copies_.pin(bytes.size())).data;
      parallel_ranges(bytes.size(), size_t{1} << 20, [&](size_t begin, size_t end) {
        std::copy_n(&bytes[begin], end - begin, copy + begin);
      });
      page[part] = {copy, bytes.size()};
    }
    for (DevicePage& buffers : buffers_) buffers[part] = queue.allocate(most);
  }
}

void BinPager::fetch(size_t page) {
  for (size_t part = 0; part < DevicePage().size(); ++part) {
    if (pinned_.empty()) {
      copies_.write(buffers_[page % 2][part], 0, pages_[page][part]);
    } else {
      copies_.start_write(buffers_[page % 2][part], 0, pages_[page][part]);
    }
  }
  copies_.flush();
}

void BinPager::stream(FunctionRef<void()> meanwhile,
                      FunctionRef<void(size_t, const DevicePage&)> use) {
  queue_.finish();
  meanwhile();
  queue_.flush();
  fetch(0);
  for (size_t page = 0; page < pages_.size(); ++page) {
    copies_.finish();
    // The kernels of the last page must be done before its buffer is filled again.
    if (page > 0) queue_.finish();
    use(page, buffers_[page % 2]);
    queue_.flush();
    if (page + 1 < pages_.size()) fetch(page + 1);
  }
}

}  // namespace ramet
