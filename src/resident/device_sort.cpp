#include "resident/device_sort.h"

#include "ocl/kernels/column_tasks.h"

namespace ramet {

static_assert(ocl::Launcher::kGroupSize == kSortDigits,
              "the kernels have a work-item for each digit");

DeviceSort::DeviceSort(ocl::Launcher& launcher, size_t most_lists, u32 list_size, size_t key_bytes)
    : launcher_(launcher),
      list_size_(list_size),
      tiles_(ceil_div(list_size, ocl::Launcher::kGroupSize * kSortedPerItem)),
      key_bytes_(key_bytes),
      keys_(launcher.allocate(most_lists * list_size * key_bytes)),
      spare_(launcher.allocate(keys_.bytes)),
      counts_(launcher.allocate(most_lists * tiles_ * kSortDigits * sizeof(u32))) {}

void DeviceSort::run(size_t lists) {
  const auto kernel = [&](std::string_view name) {
    return launcher_.kernel("sort.cl", name, key_bytes_ == 4 ? "-DKEY=u32" : "-DKEY=u64");
  };
  for (u32 shift = 0; list_size_ > 0 && shift < 8 * key_bytes_; shift += kSortDigitBits) {
    launcher_.run(kernel("count_digits"), lists * tiles_, keys_, list_size_, tiles_, shift,
                  counts_);
    launcher_.run(kernel("place_digits"), lists, tiles_, counts_);
    launcher_.run(kernel("move_keys"), lists * tiles_, keys_, list_size_, tiles_, shift, counts_,
                  spare_);
    std::swap(keys_, spare_);
  }
}

}  // namespace ramet
