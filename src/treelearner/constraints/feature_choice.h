#pragma once

#include <span>
#include <vector>

#include "config/config.h"
#include "dataset/dataset.h"
#include "treelearner/constraints/bit_set.h"

namespace ramet {

// Which features a tree and a node may split on: by sampling, and by interaction constraints. A set
// with no words stands for all features.
class FeatureChoice {
 public:
  FeatureChoice(const Config& config, const Dataset& data);

  BitSet for_tree(u64 tree_index) const;
  bool varies_by_node() const { return node_fraction_ < 1 || !interactions_.empty(); }
  BitSet for_node(const BitSet& of_tree, u64 node_key, std::span<const u32> path) const;

 private:
  std::vector<u32> all_features() const;
  BitSet draw(std::vector<u32> candidates, double fraction, u64 key) const;

  size_t features_;
  double tree_fraction_;
  double node_fraction_;
  u64 key_;
  std::vector<BitSet> interactions_;
};

}  // namespace ramet
