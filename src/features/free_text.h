#pragma once

#include "config/config.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// Marks the columns of a training table that hold sentences, not names of categories. Those in
// `categorical_feature` stay as they are.
void find_free_text(Table& table, const Config& config, Collective& collective);

}  // namespace ramet
