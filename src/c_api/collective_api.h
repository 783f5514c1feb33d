#pragma once

#include <memory>

#include "network/collective.h"
#include "ramet/ramet.h"

namespace ramet {

// That of a single process for NULL.
std::shared_ptr<Collective> collective_of(const ramet_collective* given);

}  // namespace ramet
