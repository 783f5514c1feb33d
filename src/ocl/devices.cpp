#include "ocl/devices.h"

#include <boost/compute/device.hpp>
#include <boost/compute/platform.hpp>

#include <algorithm>

#include "common/log.h"
#include "common/text.h"
#include "ocl/advice.h"
#include "ocl/loader.h"

namespace ramet::ocl {
namespace {

namespace compute = boost::compute;

DeviceKind kind_of(const compute::device& device, const std::string& name) {
  // Mesa's software rasteriser calls itself a GPU.
  if ((device.type() & CL_DEVICE_TYPE_CPU) != 0 || name.starts_with("llvmpipe"))
    return DeviceKind::kCpu;
  return (device.type() & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::kGpu : DeviceKind::kAccelerator;
}

Vendor vendor_of(const compute::device& device) {
  switch (device.get_info<cl_uint>(CL_DEVICE_VENDOR_ID)) {
    case 0x10de: return Vendor::kNvidia;
    case 0x1002: return Vendor::kAmd;
    case 0x8086: return Vendor::kIntel;
    default: return Vendor::kOther;
  }
}

// Intel's own driver counts execution units, of which 8 or 16 share a local memory.
size_t count_compute_units(const compute::device& device, const DeviceInfo& info) {
  constexpr cl_device_info kUnitsPerSubSlice = 0x4254;
  if (info.kind != DeviceKind::kGpu || info.vendor != Vendor::kIntel || info.platform == "rusticl")
    return device.compute_units();
  const cl_uint sharing = device.supports_extension("cl_intel_device_attribute_query")
                              ? device.get_info<cl_uint>(kUnitsPerSubSlice)
                              : 8;
  return ceil_div(device.compute_units(), std::max(sharing, 1U));
}

DeviceInfo query(const compute::device& device, const std::string& platform) {
  DeviceInfo info;
  info.platform = platform;
  info.vendor = vendor_of(device);
  info.handle = device.id();
  info.name = trim(device.name());
  info.driver = device.driver_version();
  info.kind = kind_of(device, info.name);
  info.shares_memory = device.get_info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  info.has_fp64 = device.supports_extension("cl_khr_fp64");
  info.has_int64_atomics = device.supports_extension("cl_khr_int64_base_atomics");
  info.compute_units = count_compute_units(device, info);
  info.clock_mhz = device.clock_frequency();
  info.memory_bytes = device.global_memory_size();
  info.buffer_bytes = device.max_memory_alloc_size();
  info.local_bytes = device.local_memory_size();
  info.group_size = device.max_work_group_size();
  info.is_usable = device.get_info<std::string>(CL_DEVICE_OPENCL_C_VERSION) >= "OpenCL C 1.2" &&
                   device.get_info<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) != 0 &&
                   device.get_info<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) != 0 &&
                   info.group_size >= 256 && info.local_bytes >= size_t{32} << 10;
  return info;
}

std::vector<cl_platform_id> list_platforms() {
  cl_uint count = 0;
  // The loader answers with an error if there are no drivers.
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (count > 0 && clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  return platforms;
}

DeviceList ask_drivers() {
  if (!open_loader()) {
    return {
        {},
        "The OpenCL loader, libOpenCL.so.1, is missing: install ocl-icd-libopencl1 and a driver."};
  }
  DeviceList list;
  std::vector<std::string> idle_platforms;
  const std::vector<cl_platform_id> platforms = list_platforms();
  for (size_t platform_id = 0; platform_id < platforms.size(); ++platform_id) {
    try {
      const compute::platform platform(platforms[platform_id]);
      int device_id = 0;
      for (const compute::device& device : platform.devices()) {
        DeviceInfo info = query(device, platform.name());
        info.platform_id = static_cast<int>(platform_id);
        info.device_id = device_id++;
        list.devices.push_back(std::move(info));
      }
      if (device_id == 0) idle_platforms.push_back(platform.name());
    } catch (const compute::opencl_error& error) {
      log(LogLevel::kWarning, "OpenCL platform {} does not answer: {}", platform_id, error.what());
    }
  }
  const auto is_gpu = [](const DeviceInfo& device) {
    return device.is_usable && device.kind == DeviceKind::kGpu;
  };
  if (std::ranges::none_of(list.devices, is_gpu)) list.advice = advice_without_gpu(idle_platforms);
  return list;
}

}  // namespace

const DeviceList& list_devices() {
  static const DeviceList list = ask_drivers();
  return list;
}

}  // namespace ramet::ocl
