#pragma once

#include <queue>
#include <span>
#include <vector>

#include "treelearner/growth_node.h"

namespace ramet {

// Hands out a bounded number of histogram slots. When none is free, the node with the least gain
// loses its own; its children are then both built from their rows.
class HistogramSlots {
 public:
  explicit HistogramSlots(size_t count) : count_(count) {}

  // How many take() can give.
  size_t available() const { return count_ - used_ + free_.size() + kept_count_; }
  i32 take(std::span<GrowthNode> nodes);

  // After its search, a node keeps its slot for as long as there is room.
  void keep(u32 id, GrowthNode& node);
  // Keeps take() from giving a node's slot away.
  void pin(GrowthNode& node);
  void release(GrowthNode& node);

 private:
  size_t count_;
  size_t used_ = 0;  // slots from this one on were never handed out
  std::vector<i32> free_;
  size_t kept_count_ = 0;
  // Negated gains and their nodes. Entries stay when their node is pinned, and are then passed
  // over.
  std::priority_queue<std::pair<double, u32>> weakest_;
};

}  // namespace ramet
