#pragma once

#include "model/tree.h"
#include "treelearner/split_settings.h"

namespace ramet {

// A model holds a tree with vector leaves as one tree for each output, all with the splits of
// `shape`. `sums` has those of all outputs in its first leaf, then in its second, and so on.
std::vector<Tree> trees_of_outputs(const Tree& shape, std::span<const Moments> sums,
                                   const SplitSettings& settings);

}  // namespace ramet
