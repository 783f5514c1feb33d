#pragma once

#include "treelearner/cpu/row_order.h"
#include "treelearner/routing.h"

namespace ramet {

// Adds one of the forest's trees to the scores of some rows, which start at the node `entry`.
// `scores` are those of all rows and outputs.
void add_tree_to_rows(const RoutedForest& forest, const RoutedTree& tree, i32 entry,
                      const Dataset& data, BinRows bins, RowSpan rows, double* scores);

}  // namespace ramet
