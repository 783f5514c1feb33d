// The part of `ramet selftest` that looks at the clock.
#pragma once

#include "config/config.h"

namespace ramet {

// Prints the time of a round on the config's device, beside the CPU's.
void print_speed(const Config& config);

// Times other sizes for the kernels, starting from those in force, and keeps the best for the
// device.
void tune_device(const Config& config);

}  // namespace ramet
