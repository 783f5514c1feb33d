#include "model/tree.h"

#include <algorithm>
#include <tuple>

namespace ramet {
namespace {

template <typename Change>
void change_values(Tree& tree, const Change& change) {
  for (TreeNode& node : tree.nodes) node.stats.value = flush_tiny(change(node.stats.value));
  for (NodeStats& leaf : tree.leaves) leaf.value = flush_tiny(change(leaf.value));
  for (LinearTerms& terms : tree.linear) terms.constant = flush_tiny(change(terms.constant));
}

}  // namespace

Tree Tree::constant(double value, i64 rows) {
  Tree tree;
  tree.leaves.push_back({value, 0, rows});
  return tree;
}

std::vector<u32> codes_in(std::span<const u32> words) {
  std::vector<u32> codes;
  for (size_t word = 0; word < words.size(); ++word) {
    for (u32 bits = words[word]; bits != 0; bits &= bits - 1)
      codes.push_back(32 * word + std::countr_zero(bits));
  }
  return codes;
}

size_t Tree::add_bitset(std::span<const i32> categories) {
  const size_t start = bitset_words.size();
  bitset_words.resize(start + (categories.empty() ? 0 : std::ranges::max(categories) / 32) + 1);
  for (const i32 category : categories) bitset_words[start + category / 32] |= 1U << category % 32;
  bitset_starts.push_back(bitset_words.size());
  return bitset_starts.size() - 2;
}

LeafOrder::LeafOrder(const Tree& tree) {
  std::vector<size_t> unfinished;  // forks whose left subtree is being visited
  for (i32 at = tree.root();;) {
    for (; at >= 0; at = tree.nodes[at].left) {
      unfinished.push_back(forks.size());
      forks.push_back({static_cast<u32>(at), static_cast<u32>(leaves.size()), 0});
    }
    leaves.push_back(~at);
    if (unfinished.empty()) return;
    Fork& fork = forks[unfinished.back()];
    unfinished.pop_back();
    fork.lefts = leaves.size() - fork.first;
    at = tree.nodes[fork.node].right;
  }
}

bool Tree::has_splits_of(const Tree& other) const {
  const auto split_of = [](const TreeNode& node) {
    return std::tuple(node.feature, node.decision, node.threshold, node.left, node.right);
  };
  return std::ranges::equal(nodes, other.nodes, {}, split_of, split_of) &&
         bitset_starts == other.bitset_starts && bitset_words == other.bitset_words;
}

void Tree::scale(double factor) {
  change_values(*this, [&](double value) { return value * factor; });
  for (LinearTerms& terms : linear) {
    for (double& coefficient : terms.coefficients) coefficient = flush_tiny(coefficient * factor);
  }
  shrinkage *= factor;
}

void Tree::add_bias(double bias) {
  change_values(*this, [&](double value) { return value + bias; });
  shrinkage = 1;
}

}  // namespace ramet
