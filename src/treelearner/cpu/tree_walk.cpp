#include "treelearner/cpu/tree_walk.h"

#include <array>

#include "treelearner/cpu/split_rows.h"

namespace ramet {
namespace {

constexpr size_t kRowsAtOnce = 4096;

size_t split_by(SplitRule rule, const u32* bitsets, BinRows bins, RowSpan rows, u32* out) {
  const FeaturePlace place = rule.place;
  if (place.bits != 8 || place.implied_bin != kNoBin || rule.bitset != kNoBitset)
    return split_with(
        rows, out, [&](u32 row) { return goes_left(rule, bitsets, read_bin(bins, place, row)); });
  // The commonest case, spelled out so that the compiler drops all the others.
  const u8* column = first_byte_of(bins, place);
  const auto is_below = [&](u32 bin) { return bin <= rule.threshold; };
  const bool is_exception =
      rule.missing_bin != kNoBin &&
      goes_left(rule, bitsets, rule.missing_bin) != is_below(rule.missing_bin);
  const i32 exception = is_exception ? rule.missing_bin : kNoBin;
  return split_with(rows, out, [&](u32 row) {
    const u8 bin = column[row * bins.row_step];
    return is_below(bin) != (bin == exception);
  });
}

}  // namespace

// The rows are partitioned node by node. Row by row, each step would wait for the last, and most
// branches would be mispredicted.
void add_tree_to_rows(const RoutedForest& forest, const RoutedTree& tree, i32 entry,
                      const Dataset& data, BinRows bins, RowSpan rows, double* scores) {
  const RoutedLeaves leaves = forest.leaves();
  const auto add = [&](RowSpan some, i32 leaf) {
    for (size_t i = 0; i < some.size; ++i) {
      scores[tree.output * data.rows + some[i]] +=
          score_step(leaves, tree, leaf, data.raw_values.data(), some[i], data.rows);
    }
  };
  if (entry < 0) return add(rows, ~entry);

  // A node's rows go to the same places of the list that they are not in.
  struct Visit {
    i32 node;
    RowSpan rows;
    u32 place;
  };
  std::array<std::array<u32, kRowsAtOnce>, 2> lists;
  std::vector<Visit> pending;
  for (size_t first = 0; first < rows.size; first += kRowsAtOnce) {
    pending.push_back(
        {entry, rows.part(first, std::min<size_t>(rows.size, first + kRowsAtOnce)), 0});
    while (!pending.empty()) {
      const auto [at, own, place] = pending.back();
      pending.pop_back();
      if (at < 0 || own.size == 0) {
        add(own, ~at);
        continue;
      }
      const RoutingNode& node = forest.nodes[tree.first_node + at];
      u32* const out = lists[own.list == lists[0].data() ? 1 : 0].data();
      const auto lefts =
          static_cast<u32>(split_by(node.rule, forest.bitsets.data(), bins, own, out + place));
      pending.push_back({node.right, {out, place + lefts, own.size - lefts}, place + lefts});
      pending.push_back({node.left, {out, place, lefts}, place});
    }
  }
}

}  // namespace ramet
