#include "ocl/auto_choice.h"

#include <algorithm>
#include <mutex>

#include "common/log.h"

namespace ramet::ocl {
namespace {

class PassedOver {
 public:
  static PassedOver& all() {
    static auto* const list = new PassedOver();
    return *list;
  }

  bool contains(const DeviceSettings& settings) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(settings_, settings) > 0;
  }

  void add(const DeviceSettings& settings) {
    const std::lock_guard lock(mutex_);
    settings_.push_back(settings);
  }

 private:
  std::mutex mutex_;
  std::vector<DeviceSettings> settings_;
};

}  // namespace

bool has_gpu_for_auto(const DeviceSettings& settings) {
  if (PassedOver::all().contains(settings) || !has_gpu()) return false;
  const DeviceInfo& device = choose_device(settings);
  if (!device.shares_memory) return true;
  PassedOver::all().add(settings);
  log(LogLevel::kInfo,
      "passing over {}, which has no memory of its own and so is seldom faster than the CPU; "
      "device_type=gpu takes it",
      device.name);
  return false;
}

bool pass_over_gpu(const DeviceSettings& settings, const Error& error) {
  if (error.kind() != ErrorKind::kDevice || settings.type != "auto" || settings.names_device())
    return false;
  if (PassedOver::all().contains(settings)) return true;
  PassedOver::all().add(settings);
  alert("passing over the GPU, and going on with the CPU. {}", error.what());
  return true;
}

}  // namespace ramet::ocl
