#pragma once

#include "ocl/launcher.h"

namespace ramet::ocl {

// Throws unless the device gets the host's answers to a sample of the arithmetic and the atomics
// that all kernels rest on.
void check_known_answers(Launcher& launcher);

// The same, unless this device and driver have passed before.
void check_if_new(Launcher& launcher);

}  // namespace ramet::ocl
