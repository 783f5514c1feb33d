// Copies of a caller's device memory on the host.
#pragma once

#include <mutex>

#include "common/host_buffer.h"
#include "io/row_batch.h"
#include "resident/device_columns.h"

namespace ramet {

// A table's columns on a device. Threads take turns with its launcher.
struct ResidentColumns {
  std::mutex mutex;
  std::unique_ptr<ocl::Launcher> launcher;
  std::vector<DeviceColumn> columns;
  size_t rows = 0;
  std::vector<ocl::Buffer> copies;  // that the columns lie in, if they came from the host
};

// Batches that fetch their part of a column when it is first read. Binning reads few of them.
RowBatches fetched_batches(const std::shared_ptr<ResidentColumns>& resident);

struct FetchedMatrix {
  FetchedMatrix(ocl::Launcher& launcher, const MatrixView& on_device, std::string_view name);
  explicit FetchedMatrix(const MatrixView& without_cells) : view(without_cells) {}

  HostBuffer<u8> bytes;
  MatrixView view;
};

}  // namespace ramet
