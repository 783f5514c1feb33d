// The tasks that train: they return the program's exit status.
#pragma once

#include "config/config.h"
#include "network/collective.h"

namespace ramet {

int train(const Config& wanted, Collective& collective);
int cross_validate(const Config& wanted, Collective& collective);
int tune(const Config& wanted, Collective& collective);

}  // namespace ramet
