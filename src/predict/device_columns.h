#pragma once

#include "io/column_view.h"
#include "ocl/kernels/prediction_tasks.h"
#include "ocl/launcher.h"

namespace ramet {

// A caller's column in a device's memory, checked to lie within it.
struct DeviceColumn {
  DeviceColumn() = default;
  DeviceColumn(ocl::Launcher& launcher, const ColumnView& view, size_t rows, std::string_view name);

  ColumnShape shape_from(size_t row) const;
  // Whether only their offsets differ.
  bool lies_like(const DeviceColumn& other) const;

  ocl::Buffer values;
  ocl::Buffer bytes;
  ocl::Buffer validity;
  ColumnShape shape{};
};

// A caller's array of results.
struct DeviceArray {
  DeviceArray(ocl::Launcher& launcher, Address address, size_t count, size_t item_bytes);

  ocl::Buffer buffer;
  u64 first;  // in items
};

// Where kernels note the first row that cannot be hashed.
class HashRefusals {
 public:
  explicit HashRefusals(ocl::Launcher& launcher);
  const ocl::Buffer& buffer() const { return buffer_; }
  // Waits for the kernels, and throws if there was one. They counted from `first_row`.
  void check(ocl::Launcher& launcher, size_t first_row) const;

 private:
  ocl::Buffer buffer_;
};

}  // namespace ramet
