#pragma once

#include "config/config.h"

namespace ramet {

// Does what `config.task` says.
void run_task(const Config& config);

}  // namespace ramet
