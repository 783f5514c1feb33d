#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ramet::ocl {

struct DeviceInfo;

// The sizes that suit a device. None of them can change a model.
struct Tuning {
  bool operator==(const Tuning&) const = default;

  // As `gpu_tuning` takes it.
  std::string text() const;
  // Takes entries such as "histogram_group:256". Throws if one is not a candidate.
  void apply(std::span<const std::string> entries);

  int histogram_group = 256;  // work-items
  int table_kb = 32;          // of a work-group's histogram, which sets how wide a strip is
  int groups_per_unit = 4;    // that a batch's histograms are cut into
  int chunk_rows = 1024;      // the fewest that are worth a work-group
  int partition_group = 256;  // work-items
  int segment_bins = 8;       // that one work-item searches
};

struct TuningKnob {
  std::string_view name;
  int Tuning::*field;
  std::vector<int> candidates;
};

const std::vector<TuningKnob>& tuning_knobs();

// What suits its vendor's devices in general.
Tuning tuning_of_vendor(const DeviceInfo& device);
// What `ramet selftest tune=true` has measured on this device and driver, or else that.
Tuning known_tuning(const DeviceInfo& device);
void remember_tuning(const DeviceInfo& device, const Tuning& tuning);

}  // namespace ramet::ocl
