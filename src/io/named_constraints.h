#pragma once

#include "config/config.h"
#include "io/input_schema.h"

namespace ramet {

// With feature numbers in place of the names in its constraints.
Config with_names_resolved(Config config, const InputSchema& schema);

}  // namespace ramet
