#include "treelearner/best_first.h"

#include <algorithm>
#include <utility>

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

// The device waits for this. New children cannot reorder the splits already foreseen, so they are
// merged in, each from its parent's turn on. What comes before top() has been committed since.
void BestFirst::update_forecast(std::span<const GrowthNode> nodes, size_t splits, BestFirst fresh) {
  const std::vector<Step> old = std::exchange(forecast_, {});
  forecast_.reserve(std::min(splits, nodes.size()));
  for (auto next = old.begin();
       forecast_.size() < splits && (next != old.end() || !fresh.empty());) {
    const bool is_fresh =
        next == old.end() || (!fresh.empty() && next->entry < fresh.heap_.front());
    Step step = is_fresh ? Step{fresh.heap_.front()} : *next++;
    if (is_fresh) fresh.pop();
    if (const GrowthNode& node = nodes[step.entry.node]; !step.is_expanded && node.is_expanded()) {
      step.is_expanded = true;
      for (const u32 child : {node.left_child, node.left_child + 1})
        fresh.push(child, nodes[child], child);
    }
    if (!forecast_.empty() || step.entry.node == top()) forecast_.push_back(step);
  }
}

void BestFirst::list_wanted(std::span<const GrowthNode> nodes, size_t splits, Thrift thrift,
                            size_t most, std::vector<u32>& wanted) {
  wanted.assign(1, top());
  if (most == 1) return;
  update_forecast(nodes, splits, {});
  // At the root, or if the forecast broke a tie the other way.
  if (forecast_.empty()) update_forecast(nodes, splits, *this);
  // The second bound lets the batches widen again if this tree turns out weaker than the last.
  const double least_gain = std::min(0.92 * thrift.last_cutoff, 0.7 * heap_.front().gain);
  for (size_t turn = 1; turn < forecast_.size() && wanted.size() < most; ++turn) {
    if (thrift.caution * static_cast<double>(wanted.size()) >= static_cast<double>(splits - turn))
      return;
    const auto& [entry, is_expanded] = forecast_[turn];
    if (!is_expanded && entry.gain >= least_gain) wanted.push_back(entry.node);
  }
}

}  // namespace ramet
