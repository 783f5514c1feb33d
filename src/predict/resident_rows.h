#pragma once

#include "io/memory_table.h"
#include "predict/device_engine.h"
#include "resident/device_features.h"

namespace ramet {

// Rows that are in a device's memory already, and where on it their results are to go.
struct DeviceTable {
  std::span<const SourceColumn> columns;
  size_t rows = 0;
  MatrixView margins;
  Address results;
};

// Predicts such rows where they lie.
class ResidentRows {
 public:
  ResidentRows(const CompiledModel& model, ocl::Launcher& launcher);

  bool suits(const ocl::Launcher& launcher) const { return launcher.context() == context_; }
  void run(ocl::Launcher& launcher, const DeviceTable& table);

 private:
  // For each feature that the trees use.
  std::vector<DeviceColumn> find_columns(ocl::Launcher& launcher, const DeviceTable& table,
                                         const ColumnMatch& match) const;
  // The table's margins, or else its offsets.
  DeviceColumn find_margins(ocl::Launcher& launcher, const DeviceTable& table,
                            const ColumnMatch& match) const;
  void fill_cells(ocl::Launcher& launcher, size_t first, u32 rows) const;

  const CompiledModel& model_;
  const void* context_;
  DeviceEngine engine_;
  DeviceFeatures features_;
  ocl::Kernel fill_;
  ocl::Buffer first_rules_;
  ocl::Buffer rules_;
  ocl::Buffer keys_;
  ocl::Buffer blocks_;
  ocl::Buffer scratch_;
};

}  // namespace ramet
