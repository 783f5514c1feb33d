// The tasks that train: they return the program's exit status.
#pragma once

#include "config/config.h"
#include "network/collective.h"

namespace ramet {

int train(const Config& config, Collective& collective);
int cross_validate(const Config& config, Collective& collective);
int tune(const Config& config, Collective& collective);

}  // namespace ramet
