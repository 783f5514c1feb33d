#pragma once

#include "ocl/launcher.h"
#include "predict/compiled_model.h"
#include "resident/device_columns.h"

namespace ramet {

// A model in a device's memory, and the launches that turn blocks of cells into results. Any
// launcher of that context can use it, one thread at a time.
class DeviceEngine {
 public:
  DeviceEngine(const CompiledModel& model, ocl::Launcher& launcher);

  // Few enough for the cells to stay in the device's cache, and for each launch to be short.
  size_t rows_per_pass() const { return rows_per_pass_; }

  struct Pass {
    const ocl::Buffer& blocks;
    u32 rows;
    // If it has values, the margins of the first output. The others' follow `output_stride` apart.
    const DeviceColumn& margins;
    size_t first_margin;
    i64 output_stride;
    const ocl::Buffer& results;
    u64 first_result;
    ocl::Buffer& scratch;
  };
  void run(ocl::Launcher& launcher, const Pass& pass) const;

 private:
  void upload_trees(ocl::Launcher& launcher);
  void upload_paths(ocl::Launcher& launcher);
  void walk_trees(ocl::Launcher& launcher, const Pass& pass) const;
  // Whether a pass has so few rows that its trees are better walked side by side.
  bool has_few_rows(const ocl::DeviceInfo& device, const Pass& pass) const;
  void walk_trees_apart(ocl::Launcher& launcher, const Pass& pass) const;
  void add_paths(ocl::Launcher& launcher, const Pass& pass) const;
  size_t shares_per_row() const;

  const CompiledModel& model_;
  size_t rows_per_pass_ = 0;
  size_t paths_per_launch_ = 0;
  std::vector<WalkTask> walks_;

  ocl::Kernel start_;
  ocl::Kernel main_;
  ocl::Kernel link_;
  ocl::Kernel sum_;
  ocl::Kernel find_values_;
  ocl::Kernel add_values_;
  ocl::Buffer sets_;
  ocl::Buffer nodes_;
  ocl::Buffer roots_;
  ocl::Buffer first_terms_;
  ocl::Buffer terms_;
  ocl::Buffer leaf_numbers_;
  ocl::Buffer paths_;
  ocl::Buffer factors_;
  ocl::Buffer steps_;
  ocl::Buffer points_;
  ocl::Buffer gains_;
  ocl::Buffer segment_starts_;
  ocl::Buffer used_features_;
  ocl::Buffer expected_;
};

}  // namespace ramet
