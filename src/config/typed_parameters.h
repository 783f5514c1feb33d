#pragma once

#include "common/json.h"
#include "config/settings.h"

namespace ramet {

// A model's parameters as a JSON object of numbers, booleans, text and lists. It leaves out those
// that are empty or unknown.
Json typed_parameters(const Settings& settings);

}  // namespace ramet
