#include "treelearner/histogram_slots.h"

#include <utility>

namespace ramet {

i32 HistogramSlots::take(std::span<GrowthNode> nodes) {
  if (free_.empty() && used_ < count_) return static_cast<i32>(used_++);
  for (; free_.empty(); weakest_.pop()) {
    GrowthNode& node = nodes[weakest_.top().second];
    if (node.may_lose_slot) release(node);
  }
  const i32 slot = free_.back();
  free_.pop_back();
  return slot;
}

void HistogramSlots::keep(u32 id, GrowthNode& node) {
  node.may_lose_slot = true;
  ++kept_count_;
  weakest_.emplace(-node.best.candidate.gain, id);
}

void HistogramSlots::pin(GrowthNode& node) {
  if (std::exchange(node.may_lose_slot, false)) --kept_count_;
}

void HistogramSlots::release(GrowthNode& node) {
  if (node.slot == kNone) return;
  pin(node);
  free_.push_back(std::exchange(node.slot, kNone));
}

}  // namespace ramet
