// Wanting the wrong nodes changes no tree, only the speed, so no other test would notice.
#include "treelearner/best_first.h"

#include <map>

#include "support/fixtures.h"

namespace ramet {
namespace {

// Replays the growth from the committed leaves, split by split.
std::vector<u32> replay(const std::vector<GrowthNode>& nodes, size_t splits,
                        SpeculationLimits limits) {
  std::map<double, u32, std::greater<>> open;
  const auto offer = [&](u32 id) {
    if (nodes[id].can_split()) open[nodes[id].best.candidate.gain] = id;
  };
  for (u32 id = 0; id < nodes.size(); ++id) {
    const GrowthNode& node = nodes[id];
    if (node.is_committed && !(node.is_expanded() && nodes[node.left_child].is_committed))
      offer(id);
  }
  const double least_gain = std::min(0.92 * limits.previous_least_gain, 0.7 * open.begin()->first);
  std::vector<u32> wanted;
  for (double left = static_cast<double>(splits); left > 0 && !open.empty(); --left) {
    const u32 id = open.extract(open.begin()).mapped();
    if (nodes[id].is_expanded()) {
      offer(nodes[id].left_child);
      offer(nodes[id].left_child + 1);
    } else if (nodes[id].best.candidate.gain >= least_gain) {
      wanted.push_back(id);
      left -= limits.assumed_splits_per_node;
    }
  }
  return wanted;
}

TEST(BestFirst, WantsWhatAReplayWould) {
  size_t dropped = 0;
  for (u64 seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Draws draws(seed);
    const SpeculationLimits limits{draws.pick({0.0, 0.5, 4.0}), draws.pick({0.0, 0.0, 0.1, 10.0})};
    std::vector<GrowthNode> nodes(1);
    nodes[0].best.candidate = {
        .gain = 1, .children_gain = 1, .left = {}, .feature = 0, .kind = 0, .threshold = 0};
    nodes[0].is_committed = true;
    BestFirst open;
    open.push(0, nodes[0], 0);
    std::vector<u32> wanted;
    for (size_t splits = 1 + draws.below(100); splits > 0 && !open.empty();) {
      open.list_wanted(nodes, splits, limits, SIZE_MAX, wanted);
      ASSERT_EQ(wanted, replay(nodes, splits, limits));
      for (const u32 id : wanted) {
        nodes[id].left_child = static_cast<i32>(nodes.size());
        for (int side = 0; side < 2; ++side) {
          SplitCandidate split = nodes[id].best.candidate;
          split.gain *= std::exp(draws.bell() - 0.5);
          nodes.emplace_back().best.candidate = draws.below(8) == 0 ? no_split() : split;
        }
      }
      for (; splits > 0 && !open.empty() && nodes[open.top()].is_expanded(); --splits) {
        const u32 left = nodes[open.top()].left_child;
        open.pop();
        for (const u32 child : {left, left + 1}) {
          nodes[child].is_committed = true;
          open.push(child, nodes[child], child);
        }
      }
    }
    dropped += std::ranges::count(nodes, false, &GrowthNode::is_committed);
  }
  EXPECT_GT(dropped, 1000);
}

}  // namespace
}  // namespace ramet
