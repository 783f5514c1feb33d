#pragma once

#include <span>

#include "model/tree.h"

namespace ramet {

// For leaf values that were not set by the search: changes them until the tree obeys
// `monotone_constraints`. From the root down, where the two sides of a monotone split overlap, both
// are cut off midway between their means. `leaves` has the number of rows in each.
void enforce_monotone(std::span<const int> directions, std::span<const NodeStats> leaves,
                      Tree& tree);

}  // namespace ramet
