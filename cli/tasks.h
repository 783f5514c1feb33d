#pragma once

#include "config/config.h"
#include "network/collective.h"

namespace ramet {

// Does what `config.task` says, and returns the exit status.
int run_task(const Config& config, Collective& collective);

}  // namespace ramet
