#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "config/config.h"
#include "ocl/tuning.h"

namespace ramet::ocl {

enum class DeviceKind { kGpu, kAccelerator, kCpu };
enum class Vendor { kOther, kNvidia, kAmd, kIntel };

struct DeviceInfo {
  bool operator==(const DeviceInfo&) const = default;
  // Such as "NVIDIA H200 (GPU; platform 0, device 0)".
  std::string describe() const;
  // Three lines, with its driver and its capabilities.
  std::string details() const;
  const char* kind_name() const;

  // `buffer_bytes` can be capped very low, to cut small data into blocks.
  size_t largest_buffer() const { return std::max(buffer_bytes, size_t{16} << 20); }

  int platform_id = 0;
  int device_id = 0;
  void* handle = nullptr;
  std::string name;
  std::string platform;
  std::string driver;
  DeviceKind kind = DeviceKind::kCpu;
  Vendor vendor = Vendor::kOther;
  bool is_usable = false;      // has a compiler for OpenCL C 1.2, and is little-endian
  bool shares_memory = false;  // with the host
  bool has_fp64 = false;
  bool has_int64_atomics = false;
  size_t compute_units = 0;  // that each have their own local memory
  size_t clock_mhz = 0;
  size_t memory_bytes = 0;
  size_t buffer_bytes = 0;
  size_t local_bytes = 0;
  size_t group_size = 0;
  Tuning tuning;  // only capped_device() fills it in
};

// The parameters that choose a device, and limit what is used of it.
struct DeviceSettings {
  explicit DeviceSettings(const Config& config);
  bool operator==(const DeviceSettings&) const = default;

  bool names_device() const { return platform_id >= 0 || device_id >= 0; }
  bool insists_on_opencl() const {
    return type == "gpu" || type == "opencl" || (type == "auto" && names_device());
  }

  std::string type;
  int platform_id;
  int device_id;
  size_t local_rank = 0;  // the ranks of a machine take its best devices in turn
  std::vector<std::string> disabled;
  std::vector<std::string> tuning;
  int local_memory_kb;
  int group_size;
  double buffer_mb;
  double memory_mb;
};

struct DeviceList {
  std::vector<DeviceInfo> devices;
  std::string advice;  // what keeps a GPU off the list, and how to mend it; empty if it has one
};

// Asks the drivers once per process.
const DeviceList& list_devices();

// Whether this process was forked from one that had used OpenCL. The drivers would hang in it.
bool is_inherited();

// About what a context and cached kernels cost, which `device_type=auto` must win back.
inline constexpr double kStartUpSeconds = 0.6;
// And what a queue and its buffers cost, once this process has paid that.
inline constexpr double kReopenSeconds = 0.005;
bool is_any_device_open();

// That this process can use.
bool has_gpu();
bool has_device(const DeviceSettings& settings);
// Throws if there is no such device, with what was found instead.
const DeviceInfo& choose_device(const DeviceSettings& settings);

// Without what the parameters take away from it.
DeviceInfo capped(DeviceInfo device, const DeviceSettings& settings);
// The chosen device, capped, and with its tuning.
DeviceInfo capped_device(const DeviceSettings& settings);

// The compiler options that tell a kernel what the device has.
std::string device_defines(const DeviceInfo& device, size_t group_size);

// For `ramet devices`.
std::string describe_devices();

}  // namespace ramet::ocl
