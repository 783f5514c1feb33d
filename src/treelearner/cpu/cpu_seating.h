#pragma once

#include "treelearner/seating.h"

namespace ramet {

// The values that a histogram of all the rows adds up.
double count_cells(const RowSet& rows);

// Each member has a learner of its own. Small members run side by side, a thread each; a large one
// keeps all threads busy by itself.
Seating plan_cpu_seating(std::span<const SeatRequest> requests, const ocl::DeviceSettings& device,
                         const Collective& collective);

}  // namespace ramet
