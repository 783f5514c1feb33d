#pragma once

#include "common/integers.h"

namespace ramet {

// The default number of threads: the cores in the affinity mask, or OMP_NUM_THREADS, by which
// joblib and cluster schedulers share out a machine; and no more than the container's quota.
size_t usable_cores();

}  // namespace ramet
