#pragma once

#include "features/category_coder.h"
#include "resident/device_columns.h"

namespace ramet {

// A list of features, as kernels read them from a caller's columns: COLUMN_PARAMETERS in
// read_column.cl.
class DeviceFeatures {
 public:
  // `features` are the schema's. Without a coder, numbers are not looked up in dictionaries.
  DeviceFeatures(ocl::Launcher& launcher, const InputSchema& schema, const Preparation& preparation,
                 const CategoryCoder* coder, std::span<const u32> features);

  // One for each feature.
  void set_columns(ocl::Launcher& launcher, std::vector<DeviceColumn> columns);

  // Features that one launch can read, since their columns share their buffers.
  struct Run {
    u32 begin;
    u32 end;
  };
  const std::vector<Run>& runs() const { return runs_; }

  template <typename... Arguments>
  void launch(ocl::Launcher& launcher, const ocl::Kernel& kernel, size_t groups, Run run,
              const Arguments&... arguments) const {
    const DeviceColumn& column = columns_[run.begin];
    launcher.run(kernel, groups, column.values, column.bytes, column.validity, on_device_, entries_,
                 hashing_, sentinel_, refusals_.buffer(), arguments...);
  }

  // Throws if a launch has met a value that cannot be hashed.
  void check_hashing(ocl::Launcher& launcher) const;

 private:
  Hashing hashing_;
  Sentinel sentinel_;
  std::vector<FeatureTask> tasks_;
  std::vector<DeviceColumn> columns_;
  std::vector<Run> runs_;
  ocl::Buffer on_device_;
  ocl::Buffer entries_;
  Refusals refusals_;
};

}  // namespace ramet
