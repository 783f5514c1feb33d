#include <algorithm>
#include <tuple>

#include "common/error.h"
#include "common/text.h"
#include "ocl/devices.h"

namespace ramet::ocl {
namespace {

auto merit(const DeviceInfo& device) {
  return std::tuple(-static_cast<int>(device.kind), !device.shares_memory,
                    device.compute_units * device.clock_mhz);
}

bool needs_gpu(const DeviceSettings& settings) {
  return settings.type != "opencl" && !settings.names_device();
}

std::vector<const DeviceInfo*> fitting_devices(const DeviceSettings& settings) {
  std::vector<const DeviceInfo*> fitting;
  for (const DeviceInfo& device : list_devices().devices) {
    const bool fits = device.is_usable &&
                      (!needs_gpu(settings) || device.kind == DeviceKind::kGpu) &&
                      (settings.platform_id < 0 || settings.platform_id == device.platform_id) &&
                      (settings.device_id < 0 || settings.device_id == device.device_id);
    if (fits) fitting.push_back(&device);
  }
  return fitting;
}

[[noreturn]] void refuse(const DeviceSettings& settings, const std::string& wanted) {
  const DeviceList& list = list_devices();
  std::vector<std::string> found;
  found.reserve(list.devices.size());
  for (const DeviceInfo& device : list.devices) found.push_back(device.describe());
  fail(ErrorKind::kDevice,
       "device_type={}: there is no {}. Found: {}. {}{}To do without it, set device_type=cpu.",
       settings.type, wanted, found.empty() ? "nothing" : join(found, "; "), list.advice,
       list.advice.empty() ? "" : " ");
}

}  // namespace

DeviceSettings::DeviceSettings(const Config& config)
    : type(config.device_type),
      platform_id(config.gpu_platform_id),
      device_id(config.gpu_device_id),
      disabled(config.gpu_disable),
      tuning(config.gpu_tuning),
      local_memory_kb(config.gpu_max_local_memory_kb),
      group_size(config.gpu_max_work_group_size),
      buffer_mb(config.gpu_max_buffer_mb),
      memory_mb(config.gpu_memory_limit_mb) {}

const char* DeviceInfo::kind_name() const {
  constexpr const char* kKinds[] = {"GPU", "accelerator", "CPU"};
  return kKinds[static_cast<int>(kind)];
}

std::string DeviceInfo::details() const {
  return fmt::format(
      "{}\n    {}, driver {}\n    {} compute units, {} MiB, {} KiB local, fp64 {}, 64-bit atomics "
      "{}\n",
      describe(), platform, driver, compute_units, memory_bytes >> 20, local_bytes >> 10,
      has_fp64 ? "yes" : "no", has_int64_atomics ? "yes" : "no");
}

std::string DeviceInfo::describe() const {
  return fmt::format("{} ({}; platform {}, device {}{})", name, kind_name(), platform_id, device_id,
                     is_usable ? "" : "; unusable, lacks OpenCL C 1.2 or its usual limits");
}

bool has_gpu() {
  return !is_inherited() &&
         std::ranges::any_of(list_devices().devices, [](const DeviceInfo& device) {
           return device.is_usable && device.kind == DeviceKind::kGpu;
         });
}

bool has_device(const DeviceSettings& settings) { return !fitting_devices(settings).empty(); }

const DeviceInfo& choose_device(const DeviceSettings& settings) {
  std::vector<const DeviceInfo*> fitting = fitting_devices(settings);
  if (!fitting.empty()) {
    std::ranges::stable_sort(fitting, std::greater(),
                             [](const DeviceInfo* device) { return merit(*device); });
    // Another platform may list the same cards again. And all ranks would wait for one that got the
    // processor's own GPU.
    const DeviceInfo& best = *fitting[0];
    std::erase_if(fitting, [&](const DeviceInfo* device) {
      return device->platform_id != best.platform_id || device->kind != best.kind ||
             device->shares_memory != best.shares_memory;
    });
    return *fitting[settings.local_rank % fitting.size()];
  }
  if (!settings.names_device()) refuse(settings, needs_gpu(settings) ? "GPU" : "OpenCL device");
  refuse(settings, fmt::format("OpenCL device with gpu_platform_id={} and gpu_device_id={}",
                               settings.platform_id, settings.device_id));
}

DeviceInfo capped(DeviceInfo device, const DeviceSettings& settings) {
  const auto cap = [](size_t& bytes, double megabytes) {
    if (megabytes > 0)
      bytes = static_cast<size_t>(std::min(megabytes * 0x1p20, static_cast<double>(bytes)));
  };
  for (const std::string& capability : settings.disabled)
    (capability == "fp64" ? device.has_fp64 : device.has_int64_atomics) = false;
  cap(device.local_bytes, settings.local_memory_kb / 1024.0);
  cap(device.memory_bytes, settings.memory_mb);
  cap(device.buffer_bytes, settings.buffer_mb);
  device.group_size = std::min<size_t>(device.group_size, settings.group_size);
  return device;
}

DeviceInfo capped_device(const DeviceSettings& settings) {
  DeviceInfo device = capped(choose_device(settings), settings);
  device.tuning = known_tuning(device);
  device.tuning.apply(settings.tuning);
  return device;
}

std::string device_defines(const DeviceInfo& device, size_t group_size) {
  return fmt::format("-DRAMET_HAS_DOUBLE={:d} -DRAMET_HAS_INT64_ATOMICS={:d} -DGROUP_SIZE={}",
                     device.has_fp64, device.has_int64_atomics, group_size);
}

std::string describe_devices() {
  const DeviceList& list = list_devices();
  std::string text = list.devices.empty() ? "No OpenCL devices.\n" : "";
  for (const DeviceInfo& device : list.devices) text += device.details();
  return list.advice.empty() ? text : text + list.advice + '\n';
}

}  // namespace ramet::ocl
