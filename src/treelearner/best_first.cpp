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

// The device is idle meanwhile, so the forecast is updated instead of made anew. New children
// cannot reorder the splits that are in it: each is merged in somewhere after its parent. The steps
// before top() have been committed since the last update, and are dropped.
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

void BestFirst::list_wanted(std::span<const GrowthNode> nodes, size_t splits,
                            SpeculationLimits limits, size_t most, std::vector<u32>& wanted) {
  // A guess must gain this share of the previous tree's least gain. Least gains fall slowly from
  // tree to tree, so a split much below it seldom makes it into this one.
  constexpr double kShareOfPreviousLeast = 0.92;
  // Or this share of the best gain left, so that batches stay wide if this tree is much weaker.
  constexpr double kShareOfBest = 0.7;
  wanted.assign(1, top());
  if (most == 1) return;
  update_forecast(nodes, splits, {});
  // At the root, or if the forecast broke a tie the other way.
  if (forecast_.empty()) update_forecast(nodes, splits, *this);
  const double least_gain = std::min(kShareOfPreviousLeast * limits.previous_least_gain,
                                     kShareOfBest * heap_.front().gain);
  for (size_t turn = 1; turn < forecast_.size() && wanted.size() < most; ++turn) {
    const double set_aside = limits.assumed_splits_per_node * static_cast<double>(wanted.size());
    if (set_aside >= static_cast<double>(splits - turn)) return;
    const auto& [entry, is_expanded] = forecast_[turn];
    if (!is_expanded && entry.gain >= least_gain) wanted.push_back(entry.node);
  }
}

}  // namespace ramet
