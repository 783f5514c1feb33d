#pragma once

#include "dataset/dataset.h"
#include "dataset/value_ranges.h"
#include "resident/device_features.h"

namespace ramet {

// Makes a dataset's records on a device, and copies them into it. Each feature must have a column
// to itself.
class DeviceRecords {
 public:
  DeviceRecords(ocl::Launcher& launcher, Dataset& dataset, ValueRanges& ranges);

  // What `reading` must have, in this order: that of their places in a record.
  const std::vector<u32>& schema_features() const { return schema_features_; }
  // `weights` is empty unless some rows are weightless.
  void write(const DeviceFeatures& reading, const ocl::Buffer& weights, size_t rows_per_launch);

 private:
  // Returns where each run's tiles start, and then where they end.
  std::vector<u32> plan_tiles(const DeviceFeatures& reading);
  // Widens the ranges. Returns false if the device had no room for all values outside them.
  bool take_outliers();

  ocl::Launcher& launcher_;
  Dataset& dataset_;
  ValueRanges& ranges_;
  std::vector<u32> schema_features_;
  std::vector<BinTask> tasks_;
  std::vector<u32> task_of_feature_;
  ocl::Buffer keys_;
  ocl::Buffer tiles_;
  ocl::Buffer outliers_;
  ocl::Buffer outlier_count_;
};

}  // namespace ramet
