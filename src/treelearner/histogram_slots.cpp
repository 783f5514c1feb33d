#include "treelearner/histogram_slots.h"

#include <utility>

namespace ramet {

i32 HistogramSlots::take(std::span<GrowthNode> nodes) {
  if (free_.empty() && used_ < count_) return static_cast<i32>(used_++);
  if (free_.empty()) {
    const u32 weakest = kept_.begin()->second;
    release(weakest, nodes[weakest]);
  }
  const i32 slot = free_.back();
  free_.pop_back();
  return slot;
}

void HistogramSlots::release(u32 id, GrowthNode& node) {
  if (node.slot == kNone) return;
  pin(id, node);
  free_.push_back(std::exchange(node.slot, kNone));
}

}  // namespace ramet
