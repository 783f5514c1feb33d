#include "treelearner/best_first.h"

#include <algorithm>

namespace ramet {

void BestFirst::push(u32 id, const GrowthNode& node, u32 leaf) {
  if (!node.can_split()) return;
  heap_.push_back({node.best.candidate.gain, node.rank, node.best.candidate.feature, leaf, id});
  std::push_heap(heap_.begin(), heap_.end());
}

void BestFirst::pop() {
  std::pop_heap(heap_.begin(), heap_.end());
  heap_.pop_back();
}

void BestFirst::list_wanted(std::span<const GrowthNode> nodes, size_t leaves, size_t most_leaves,
                            double caution, size_t most, std::vector<u32>& wanted) const {
  if (most == 1) return wanted.push_back(top());
  BestFirst replay = *this;
  // The children of the last split are never split, so it needs no work.
  for (size_t listed = 0; !replay.empty() && listed < most &&
                          static_cast<double>(leaves + 1) + caution * static_cast<double>(listed) <
                              static_cast<double>(most_leaves);
       ++leaves) {
    const Entry next = replay.heap_.front();
    replay.pop();
    const GrowthNode& node = nodes[next.node];
    if (node.is_expanded()) {
      replay.push(node.left_child, nodes[node.left_child], next.leaf);
      replay.push(node.left_child + 1, nodes[node.left_child + 1], leaves);
    } else {
      wanted.push_back(next.node);
      ++listed;
    }
  }
}

}  // namespace ramet
