#pragma once

#include <optional>
#include <string>

#include "ocl/devices.h"

// What is slow to learn about a device and its driver, kept from one process to the next. It is in
// RAMET_CACHE_DIR or the user's cache folder. Whatever goes wrong with it only costs time.
namespace ramet::ocl {

std::optional<std::string> load_cached(const DeviceInfo& device, const std::string& subject);
void store_cached(const DeviceInfo& device, const std::string& subject, const std::string& value);

}  // namespace ramet::ocl
