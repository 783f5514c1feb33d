#pragma once

#include "ocl/launcher.h"

namespace ramet::cuda {

// Runs kernels on a caller's CUDA stream, on the device that `memory` is on. That device's primary
// context is the thread's own for as long as the launcher lives.
std::unique_ptr<ocl::Launcher> open_stream(void* stream, const void* memory, const Config& config);

}  // namespace ramet::cuda
