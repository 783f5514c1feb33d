#include "boosting/monotone_leaves.h"

#include <algorithm>

#include "math/real.h"

namespace ramet {

void enforce_monotone(std::span<const int> directions, std::span<const NodeStats> leaves,
                      Tree& tree) {
  const LeafOrder order(tree);
  std::vector<size_t> sizes(tree.nodes.size());  // in leaves
  const auto size_of = [&](i32 child) { return child < 0 ? 1 : sizes[child]; };
  for (auto fork = order.forks.rbegin(); fork != order.forks.rend(); ++fork)
    sizes[fork->node] = fork->lefts + size_of(tree.nodes[fork->node].right);
  const auto value_of = [&](u32 leaf) -> double& { return tree.leaves[leaf].value; };
  const auto mean_of = [&](std::span<const u32> side) {
    double sum = 0;
    double count = 0;
    for (const u32 leaf : side) {
      sum += value_of(leaf) * static_cast<double>(leaves[leaf].count + 1);
      count += static_cast<double>(leaves[leaf].count + 1);
    }
    return sum / count;
  };
  for (const LeafOrder::Fork& fork : order.forks) {
    // Derived features come last, and none is monotone.
    const size_t feature = tree.nodes[fork.node].feature;
    const int direction = feature < directions.size() ? directions[feature] : 0;
    if (direction == 0) continue;
    const auto both = std::span(order.leaves).subspan(fork.first, sizes[fork.node]);
    auto lower = both.first(fork.lefts);
    auto upper = both.subspan(fork.lefts);
    if (direction < 0) std::swap(lower, upper);
    const double top = value_of(std::ranges::max(lower, {}, value_of));
    const double bottom = value_of(std::ranges::min(upper, {}, value_of));
    if (top <= bottom) continue;
    const double middle = clamped((mean_of(lower) + mean_of(upper)) / 2, bottom, top);
    for (const u32 leaf : lower) value_of(leaf) = smaller(value_of(leaf), middle);
    for (const u32 leaf : upper) value_of(leaf) = larger(value_of(leaf), middle);
  }
}

}  // namespace ramet
