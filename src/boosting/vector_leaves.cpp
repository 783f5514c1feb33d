#include "boosting/vector_leaves.h"

#include "treelearner/growth_node.h"

namespace ramet {
namespace {

// `leaves` has one output's sums.
void set_values(std::vector<Moments> leaves, const SplitSettings& settings, Tree& tree) {
  const SplitRules& rules = settings.rules;
  std::vector<Moments> nodes(tree.nodes.size());
  const auto sums_of = [&](i32 at) { return at < 0 ? leaves[~at] : nodes[at]; };
  // A node comes before its children.
  for (size_t at = nodes.size(); at-- > 0;) {
    const Moments left = sums_of(tree.nodes[at].left);
    const Moments right = sums_of(tree.nodes[at].right);
    nodes[at] = {left.gradient + right.gradient, left.hessian + right.hessian,
                 left.rows + right.rows};
  }
  // The search could not see to it that each output has the least hessian.
  const auto steadied = [&](i32 at) {
    Moments sums = sums_of(at);
    sums.hessian = larger(sums.hessian, settings.min_hessian);
    return sums;
  };
  const auto gain_of = [&](i32 at) {
    return best_gain(steadied(at), rules.lambda_l1, rules.lambda_l2);
  };
  const auto set_stats = [&](i32 at, double value) {
    NodeStats& stats = at < 0 ? tree.leaves[~at] : tree.nodes[at].stats;
    stats.value = value;
    stats.weight = sums_of(at).hessian;
  };
  set_stats(tree.root(), newton_output(steadied(tree.root()), &rules, rules.lambda_l2));
  for (i32 at = 0; at < std::ssize(nodes); ++at) {
    TreeNode& node = tree.nodes[at];
    node.gain = larger(gain_of(node.left) + gain_of(node.right) - gain_of(at), 0);
    for (const i32 child : {node.left, node.right})
      set_stats(child, leaf_output(steadied(child), &rules, rules.lambda_l2, node.stats.value,
                                   kUnbounded));
  }
}

}  // namespace

std::vector<Tree> trees_of_outputs(const Tree& shape, std::span<const Moments> sums,
                                   const SplitSettings& settings) {
  std::vector<Tree> trees(sums.size() / shape.leaves.size(), shape);
  for (size_t output = 0; output < trees.size(); ++output) {
    std::vector<Moments> own(shape.leaves.size());
    for (size_t leaf = 0; leaf < own.size(); ++leaf) own[leaf] = sums[leaf * trees.size() + output];
    set_values(std::move(own), settings, trees[output]);
  }
  return trees;
}

}  // namespace ramet
