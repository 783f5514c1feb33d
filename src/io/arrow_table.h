#pragma once

#include <span>

#include "io/arrow_abi.h"
#include "io/table.h"

namespace ramet {

// Reads a stream of record batches, or of one column's chunks, to its end, and releases it. The
// table owns the arrays.
Table arrow_table(ArrowArrayStream& stream);

// The same for arrays that stay the caller's.
Table arrow_table(const ArrowSchema& schema, std::span<const ArrowArray> chunks);

}  // namespace ramet
