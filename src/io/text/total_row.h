#pragma once

#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// Throws if the last row is a spreadsheet's sum of the others, which would outweigh them all. Its
// label must be their sum, and a second sign must agree. The table's targets are read already.
void refuse_total_row(const Table& table, Collective& collective);

}  // namespace ramet
