#include "treelearner/tree_builder.h"

#include "treelearner/routing.h"

namespace ramet {

std::span<const u16> listed_bins(const FoundSplit& split) {
  if (split.candidate.kind == kCategoryAlone) return {&split.candidate.threshold, 1};
  return split.sorted_bins;
}

SplitRule rule_of_split(const Dataset& data, const FoundSplit& split, std::vector<u32>& words) {
  const SplitCandidate& candidate = split.candidate;
  if (candidate.kind >= kCategoryAlone)
    return category_rule(data, candidate.feature, listed_bins(split), words);
  return threshold_rule(data, candidate.feature, candidate.threshold,
                        candidate.kind == kMissingLeft);
}

TreeBuilder::TreeBuilder(const Dataset& data, FixedUnit unit, GrowthNode& root)
    : data_(&data), unit_(unit) {
  root.is_committed = true;
  root.reference = ~0;
  tree_.leaves.push_back(stats_of(root));
}

NodeStats TreeBuilder::stats_of(const GrowthNode& node) const {
  return {node.output, static_cast<double>(node.total.hessian) * unit_.hessian, node.total.count};
}

TreeNode TreeBuilder::describe(const FoundSplit& split) {
  const SplitCandidate& candidate = split.candidate;
  const auto& [index, mapper, encoding] = data_->features()[candidate.feature];
  TreeNode node;
  node.feature = static_cast<i32>(index);
  node.gain = candidate.gain;
  node.decision = static_cast<u8>(mapper.missing_type()) * kZeroMissingDecision;
  if (mapper.is_categorical()) {
    std::vector<i32> categories;
    for (const u16 bin : listed_bins(split)) categories.push_back(mapper.categories()[bin - 1]);
    node.decision |= kCategoricalDecision;
    node.threshold = static_cast<double>(tree_.add_bitset(categories));
  } else {
    if (candidate.kind == kMissingLeft) node.decision |= kDefaultLeftDecision;
    node.threshold =
        mapper.bounds()[std::min<size_t>(candidate.threshold, mapper.bounds().size() - 1)];
  }
  return node;
}

void TreeBuilder::commit_split(std::span<GrowthNode> nodes, u32 id) {
  GrowthNode& node = nodes[id];
  GrowthNode& left = nodes[node.left_child];
  GrowthNode& right = nodes[node.left_child + 1];
  left.is_committed = right.is_committed = true;
  left.reference = node.reference;
  right.reference = ~static_cast<i32>(leaves());
  node.reference = static_cast<i32>(tree_.nodes.size());
  if (node.parent != kNone) {
    TreeNode& above = tree_.nodes[nodes[node.parent].reference];
    (above.left == left.reference ? above.left : above.right) = node.reference;
  }
  TreeNode split = describe(node.best);
  split.left = left.reference;
  split.right = right.reference;
  split.stats = stats_of(node);
  tree_.nodes.push_back(split);
  tree_.leaves[~left.reference] = stats_of(left);
  tree_.leaves.push_back(stats_of(right));
}

}  // namespace ramet
