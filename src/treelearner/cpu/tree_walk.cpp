#include "treelearner/cpu/tree_walk.h"

#include <array>
#include <numeric>
#include <utility>

namespace ramet {
namespace {

constexpr size_t kRowsAtOnce = 2048;

// Takes the rows down one level at a time. Row by row, each step would wait for the last, and each
// way out would be mispredicted.
void find_leaves(const RoutingNode* nodes, const u32* bitsets, i32 entry, BinRows bins,
                 RowSpan rows, i32* places) {
  std::array<u16, kRowsAtOnce> walking;
  std::iota(walking.begin(), walking.begin() + rows.size, 0);
  std::fill_n(places, rows.size, entry);
  for (size_t count = rows.size; count > 0;) {
    for (const u16 i : std::span(walking.data(), std::exchange(count, 0))) {
      const RoutingNode& node = nodes[places[i]];
      const i32 is_left =
          goes_left(node.rule, bitsets, read_bin(bins, node.rule.place, rows[i])) ? 1 : 0;
      places[i] = node.right + is_left * (node.left - node.right);
      walking[count] = i;
      count += places[i] >= 0 ? 1 : 0;
    }
  }
}

}  // namespace

void add_tree_to_rows(const RoutedForest& forest, const RoutedTree& tree, i32 entry,
                      const Dataset& data, BinRows bins, RowSpan rows, double* scores) {
  const RoutedLeaves leaves = forest.leaves();
  const auto add = [&](u32 row, i32 leaf) {
    scores[tree.output * data.rows + row] +=
        score_step(leaves, tree, leaf, data.raw_values.data(), row, data.rows);
  };
  for (size_t i = 0; entry < 0 && i < rows.size; ++i) add(rows[i], ~entry);
  for (size_t first = 0; entry >= 0 && first < rows.size; first += kRowsAtOnce) {
    const RowSpan some = rows.part(first, std::min<size_t>(rows.size, first + kRowsAtOnce));
    std::array<i32, kRowsAtOnce> places;
    find_leaves(forest.nodes.data() + tree.first_node, forest.bitsets.data(), entry, bins, some,
                places.data());
    for (size_t i = 0; i < some.size; ++i) add(some[i], ~places[i]);
  }
}

}  // namespace ramet
