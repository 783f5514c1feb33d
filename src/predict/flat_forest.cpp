#include "predict/flat_forest.h"

#include "common/error.h"

namespace ramet {
namespace {

constexpr size_t kMostIndices = size_t{1} << 30;

void add_terms(const LinearTerms& linear, const CellPlan& plan, FlatForest& forest) {
  if (forest.terms.empty()) forest.terms.emplace_back();  // so that 0 can stand for none
  forest.first_terms.resize(forest.nodes.size());
  forest.first_terms.back() = forest.terms.size();
  forest.terms.push_back({linear.constant, linear.features.size()});
  for (size_t i = 0; i < linear.features.size(); ++i)
    forest.terms.push_back({linear.coefficients[i], plan.place_of(linear.features[i], kValueCell)});
}

}  // namespace

FlatForest::FlatForest(std::span<const Tree> trees, const CellPlan& plan) {
  std::vector<i32> order;
  for (size_t index = 0; index < trees.size(); ++index) {
    const Tree& tree = trees[index];
    const size_t base = nodes.size();
    roots.push_back(base << 1 | (tree.nodes.empty() ? 1 : 0));
    order.assign(1, tree.root());
    for (size_t next = 0; next < order.size(); ++next) {
      const i32 at = order[next];
      leaf_numbers.push_back(~at);
      if (at < 0) {
        nodes.push_back(double_bits(tree.leaves[~at].value));
        if (!tree.linear.empty()) add_terms(tree.linear[~at], plan, *this);
        continue;
      }
      const TreeNode& node = tree.nodes[at];
      const u64 children =
          (base + order.size()) << 2 | (node.left < 0 ? 1 : 0) | (node.right < 0 ? 2 : 0);
      nodes.push_back(children << 32 | plan.tests_of(index)[at]);
      order.insert(order.end(), {node.left, node.right});
    }
    if (nodes.size() > kMostIndices)
      fail(ErrorKind::kData, "the model has over {} nodes and leaves; predict with fewer rounds",
           kMostIndices);
  }
  if (!terms.empty()) first_terms.resize(nodes.size());
}

}  // namespace ramet
