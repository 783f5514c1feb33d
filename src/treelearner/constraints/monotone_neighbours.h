// The `intermediate` and `advanced` monotone methods.
//
// A leaf is a box: a set of bins for each feature on its path. Two leaves are *neighbours* if their
// boxes are apart in exactly one feature, and that one is monotone. Some row can then move from one
// to the other by changing that feature alone, so their values must be in order. The tree is
// monotone if all neighbours are. `intermediate` bounds both children of a leaf by all its
// neighbours; `advanced` bounds each child only by those that it still touches, threshold by
// threshold.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "treelearner/constraints/bit_set.h"
#include "treelearner/growth_node.h"

namespace ramet {

struct NeighbourBounds {
  u64 hash() const;

  OutputBounds whole = kUnbounded;
  std::map<u32, std::vector<double>> steps;  // by feature, as child_bounds reads them
};

class MonotoneNeighbours {
 public:
  MonotoneNeighbours(const Dataset& data, std::span<const FeatureTraits> features,
                     bool by_threshold)
      : data_(data), features_(features), by_threshold_(by_threshold) {}

  void start_round() { boxes_.clear(); }
  void add_children(std::span<const GrowthNode> nodes, u32 id);
  // From the leaves committed so far.
  NeighbourBounds bounds_of(std::span<const GrowthNode> nodes, u32 id);

 private:
  using Box = std::map<u32, BitSet>;

  // 1 if `other` is a neighbour that must not be below `own`, -1 if not above, else 0.
  int relation(const Box& own, const Box& other) const;
  // Without the missing bin.
  std::vector<u32> ordered_bins(u32 feature, const BitSet& bins) const;
  void add_steps(u32 feature, const Box& own, const Box& other, int side, double value,
                 std::vector<double>& steps) const;

  const Dataset& data_;
  std::span<const FeatureTraits> features_;
  bool by_threshold_;
  std::vector<Box> boxes_;
};

}  // namespace ramet
