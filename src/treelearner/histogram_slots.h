#pragma once

#include <set>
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
  size_t available() const { return count_ - used_ + free_.size() + kept_.size(); }
  i32 take(std::span<GrowthNode> nodes);

  // After its search, a node keeps its slot for as long as there is room.
  void keep(u32 id, const GrowthNode& node) { kept_.emplace(node.best.candidate.gain, id); }
  // Keeps take() from giving a node's slot away.
  void pin(u32 id, const GrowthNode& node) { kept_.erase({node.best.candidate.gain, id}); }
  void release(u32 id, GrowthNode& node);

 private:
  size_t count_;
  size_t used_ = 0;  // slots from this one on were never handed out
  std::vector<i32> free_;
  std::set<std::pair<double, u32>> kept_;
};

}  // namespace ramet
