#pragma once

#include "network/collective.h"

namespace ramet {

// Runs the work as rank 0 on this thread, and as rank 1 on another. A failure of either is thrown.
void run_as_two_ranks(FunctionRef<void(Collective&)> work);

}  // namespace ramet
