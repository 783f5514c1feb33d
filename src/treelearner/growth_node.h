#pragma once

#include <array>
#include <limits>

#include "treelearner/batch.h"

namespace ramet {

inline constexpr OutputBounds kUnbounded{-std::numeric_limits<double>::infinity(),
                                         std::numeric_limits<double>::infinity()};

// A node of a tree being grown. It is *expanded* once it has children here, and *committed* once it
// is known to be in the tree. An expanded node may yet end as a leaf.
struct GrowthNode {
  bool can_split() const { return best.candidate.feature != kNone; }
  bool is_expanded() const { return left_child != kNone; }

  u32 tree = 0;
  u32 depth = 0;
  i32 parent = kNone;
  i32 left_child = kNone;  // the right one follows it
  u64 key = 0;             // a hash of the path to it
  Sums total{};
  double output = 0;
  OutputBounds bounds = kUnbounded;

  i32 forced = kNone;  // its forced split
  u32 rank = 0;        // lower ranks are split first, whatever their gain

  FoundSplit best;
  u64 bounds_hash = 0;  // of the bounds that it was found under
  std::array<double, 2> child_outputs{};
  i32 slot = kNone;
  bool may_lose_slot = false;
  bool has_rows = false;  // whether the learner has gathered them

  // Once committed: as a child in the model's tree refers to it.
  i32 reference = 0;
  bool is_committed = false;
};

}  // namespace ramet
