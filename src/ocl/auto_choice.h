// `device_type=auto` takes a GPU only to save time, and models are the same everywhere. So it
// passes over a GPU that is weak or fails, says so, and goes on with the CPU.
#pragma once

#include "common/error.h"
#include "ocl/devices.h"

namespace ramet::ocl {

// Whether there is a GPU that `auto` may take.
bool has_gpu_for_auto(const DeviceSettings& settings);

// Whether the work that threw `error` is to be done again on the CPU. If so, `auto` will not take
// that GPU with these settings again.
bool pass_over_gpu(const DeviceSettings& settings, const Error& error);

}  // namespace ramet::ocl
