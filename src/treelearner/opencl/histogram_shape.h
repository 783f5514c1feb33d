#pragma once

#include <string>
#include <vector>

#include "dataset/layout.h"
#include "ocl/devices.h"
#include "ocl/kernels/tasks.h"

namespace ramet {

// What the histogram kernels may assume of the gradients.
struct GradientForm {
  bool operator==(const GradientForm&) const = default;
  bool unit_hessians = false;
  int levels = 0;  // if they are quantised
};

// For every kernel that reads gradients as trees see them.
inline std::string pair_defines(bool is_quantized) {
  return is_quantized ? "-DQUANTIZED=1" : "-DQUANTIZED=0";
}

// How the device lays a histogram out, and which variant of histogram.cl fills each part of it.
struct HistogramShape {
  HistogramShape(const Layout& layout, const ocl::DeviceInfo& device, GradientForm gradients);

  // One for each column group.
  struct Part {
    // In whole strips.
    std::vector<Lane> lanes_for(const std::vector<bool>& columns) const;

    std::string defines;
    u32 bits = 0;
    bool fits_table = false;  // whether local memory has all bins of all its columns
    u32 strip_lanes = 0;
    u32 first_word = 0;
    std::vector<Lane> lanes;
    u32 first_entry = 0;
    u32 entries = 0;
  };
  // Stored value v is at first_entry + v * stride.
  struct ColumnEntries {
    u32 first_entry;
    u32 stride;
  };

  size_t bytes() const { return size_t{entries} * kEntryBytes; }

  GradientForm form;
  size_t most_chunk_rows;
  std::vector<Part> parts;
  std::vector<ColumnEntries> columns;  // and one more for the sparse values
  u32 entries = 0;
};

}  // namespace ramet
