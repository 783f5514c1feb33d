#pragma once

#include "config/config.h"

namespace ramet {

// Runs small jobs on the CPU and on each OpenCL device, or on the one that the config names, and
// prints a report. Returns 0 if all gave the known results.
int run_selftest(const Config& config);

}  // namespace ramet
