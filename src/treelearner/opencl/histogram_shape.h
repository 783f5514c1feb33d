#pragma once

#include <string>
#include <vector>

#include "io/layout.h"
#include "ocl/devices.h"
#include "ocl/kernels/tasks.h"

namespace ramet {

// How the device lays a histogram out, and which variant of histogram.cl fills each part of it.
struct HistogramShape {
  HistogramShape(const Layout& layout, const ocl::DeviceInfo& device, bool unit_hessians);

  // One for each column group.
  struct Part {
    std::string defines;
    std::vector<Strip> strips;
    u32 first_entry = 0;
    u32 entries = 0;
  };
  // Stored value v is at first_entry + v * stride.
  struct ColumnEntries {
    u32 first_entry;
    u32 stride;
  };

  size_t bytes() const { return size_t{entries} * kEntryBytes; }

  std::vector<Part> parts;
  std::vector<ColumnEntries> columns;  // and one more for the sparse values
  u32 entries = 0;
};

}  // namespace ramet
