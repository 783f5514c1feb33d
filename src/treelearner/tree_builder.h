#pragma once

#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "model/tree.h"
#include "treelearner/growth_node.h"

namespace ramet {

// The bins that go left in a categorical split.
std::span<const u16> listed_bins(const FoundSplit& split);
SplitRule rule_of_split(const Dataset& data, const FoundSplit& split, std::vector<u32>& words);

// Writes committed nodes into a model's tree, numbered as LightGBM numbers them: a left child keeps
// its parent's leaf number, and a right child takes the next one.
class TreeBuilder {
 public:
  TreeBuilder(const Dataset& data, FixedUnit unit, GrowthNode& root);

  size_t leaves() const { return tree_.leaves.size(); }
  void commit_split(std::span<GrowthNode> nodes, u32 id);
  Tree finish() { return std::move(tree_); }

 private:
  NodeStats stats_of(const GrowthNode& node) const;
  TreeNode describe(const FoundSplit& split);

  const Dataset* data_;
  FixedUnit unit_;
  Tree tree_;
};

}  // namespace ramet
