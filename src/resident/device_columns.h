#pragma once

#include <optional>

#include "io/column_view.h"
#include "ocl/kernels/column_tasks.h"
#include "ocl/launcher.h"

namespace ramet {

// A caller's column in a device's memory, checked to lie within it.
struct DeviceColumn {
  DeviceColumn() = default;
  DeviceColumn(ocl::Launcher& launcher, const ColumnView& view, size_t rows, std::string_view name);

  ColumnShape shape_from(size_t row) const;
  bool shares_buffers(const DeviceColumn& other) const {
    return values.handle == other.values.handle && bytes.handle == other.bytes.handle &&
           validity.handle == other.validity.handle;
  }

  ocl::Buffer values;
  ocl::Buffer bytes;
  ocl::Buffer validity;
  ColumnShape shape{};
};

// Having checked that all of them lie within the device's memory.
DeviceColumn first_column_of(ocl::Launcher& launcher, const MatrixView& matrix,
                             std::string_view name);

// A caller's array of results.
struct DeviceArray {
  DeviceArray(ocl::Launcher& launcher, Address address, size_t count, size_t item_bytes);

  ocl::Buffer buffer;
  u64 first;  // in items
};

// Where kernels note the first row that they cannot take.
class Refusals {
 public:
  explicit Refusals(ocl::Launcher& launcher);
  const ocl::Buffer& buffer() const { return buffer_; }
  // Waits for the kernels, and forgets the row.
  std::optional<size_t> take(ocl::Launcher& launcher) const;
  // Throws if a row could not be hashed. The kernels counted from `first_row`.
  void check_hashing(ocl::Launcher& launcher, size_t first_row) const;

 private:
  ocl::Buffer buffer_;
};

}  // namespace ramet
