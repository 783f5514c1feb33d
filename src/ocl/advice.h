#pragma once

#include <span>
#include <string>

namespace ramet::ocl {

// Why the drivers list no GPU, and how to mend that. `idle_platforms` are those without a device.
std::string advice_without_gpu(std::span<const std::string> idle_platforms);

}  // namespace ramet::ocl
