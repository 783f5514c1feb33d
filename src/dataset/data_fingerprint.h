#pragma once

#include "dataset/row_set.h"

namespace ramet {

// A hash of the rows' bins and targets. It does not depend on how the bins are stored or shared
// out. Checkpoints of format 1 have one of the labels as floats.
u64 fingerprint_of(const RowSet& rows, Collective& collective = single_process(),
                   bool narrows_labels = false);

}  // namespace ramet
