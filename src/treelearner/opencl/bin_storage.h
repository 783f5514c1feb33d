#pragma once

#include "dataset/dataset.h"
#include "ocl/queue.h"

namespace ramet {

// How a dataset's bins are to lie on a device. It is decided before anything is uploaded.
struct BinStorage {
  // `other_bytes` is all that the job will need of the device besides the bins and the targets.
  BinStorage(const ocl::Queue& queue, const Dataset& data, size_t other_bytes);

  bool fits() const { return needed_bytes <= available_bytes; }

  size_t needed_bytes;  // at the least
  size_t available_bytes;
  bool transposes = false;
  size_t resident_bytes = 0;  // the bins beyond these are paged
  size_t page_bytes = 0;      // 0 if none are
};

// With its targets, and with the transposed bins if those help.
size_t unpaged_bytes(const Dataset& data);
// Of the rows from `first` to `end`.
size_t bin_bytes(const Dataset& data, size_t first, size_t end);

}  // namespace ramet
