#pragma once

#include "math/forest_walk.h"
#include "predict/cell_plan.h"

namespace ramet {

// Trees in the form of math/forest_walk.h, each laid out level by level.
struct FlatForest {
  FlatForest(std::span<const Tree> trees, const CellPlan& plan);

  std::vector<u64> nodes;
  std::vector<u32> roots;         // a position for each tree
  std::vector<u32> leaf_numbers;  // for each index
  std::vector<u32> first_terms;   // empty if no leaf is linear
  std::vector<LinearTerm> terms;
};

}  // namespace ramet
