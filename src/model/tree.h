#pragma once

#include <span>
#include <vector>

#include "math/decision.h"

namespace ramet {

// The rows that reached a node or a leaf in training, and the value fitted to them.
struct NodeStats {
  double value = 0;
  double weight = 0;
  i64 count = 0;
};

struct TreeNode {
  bool is_categorical() const { return (decision & kCategoricalDecision) != 0; }

  i32 feature = 0;
  u8 decision = 0;
  double threshold = 0;  // or the number of a categorical node's bitset
  i32 left = 0;          // a negative child c is leaf ~c
  i32 right = 0;
  double gain = 0;
  NodeStats stats;
};

// A linear leaf's value, unless one of its features is NaN.
struct LinearTerms {
  double constant = 0;
  std::vector<i32> features;
  std::vector<double> coefficients;
};

// The places of the bits that are set.
std::vector<u32> codes_in(std::span<const u32> words);

struct Tree {
  static Tree constant(double value, i64 rows);

  // With thresholds alone, and constant leaves.
  bool is_plain() const { return linear.empty() && bitset_starts.size() == 1; }
  i32 root() const { return nodes.empty() ? ~0 : 0; }
  std::span<const u32> bitset(const TreeNode& node) const {
    const auto index = static_cast<size_t>(node.threshold);
    return {bitset_words.data() + bitset_starts[index],
            bitset_words.data() + bitset_starts[index + 1]};
  }
  // The codes that a categorical node sends left.
  std::vector<u32> categories(const TreeNode& node) const { return codes_in(bitset(node)); }
  // Returns its number, for a node's threshold.
  size_t add_bitset(std::span<const i32> categories);

  // Whether each row reaches the same leaf in both, as in the trees of one with vector leaves.
  bool has_splits_of(const Tree& other) const;

  void scale(double factor);
  void add_bias(double bias);

  bool goes_left(const TreeNode& node, double value) const {
    if (!node.is_categorical()) return number_goes_left(node.decision, node.threshold, value);
    return category_goes_left(bitset(node).data(), bitset(node).size(), value);
  }

  // `value_of(feature)` gives the row's values.
  template <typename ValueOf>
  size_t leaf_of(const ValueOf& value_of) const {
    i32 at = root();
    while (at >= 0) {
      const TreeNode& node = nodes[at];
      at = goes_left(node, value_of(node.feature)) ? node.left : node.right;
    }
    return ~at;
  }

  template <typename ValueOf>
  double leaf_value(size_t leaf, const ValueOf& value_of) const {
    if (linear.empty()) return leaves[leaf].value;
    const LinearTerms& terms = linear[leaf];
    double sum = terms.constant;
    for (size_t i = 0; i < terms.features.size(); ++i) {
      const double value = value_of(terms.features[i]);
      if (std::isnan(value)) return leaves[leaf].value;
      sum += terms.coefficients[i] * flush_tiny(value);
    }
    return sum;
  }

  std::vector<TreeNode> nodes;
  std::vector<NodeStats> leaves;
  std::vector<u32> bitset_starts{0};
  std::vector<u32> bitset_words;
  std::vector<LinearTerms> linear;  // one for each leaf of a linear tree
  double shrinkage = 1;
};

// A tree's leaves from left to right.
struct LeafOrder {
  // A node's left subtree has `lefts` leaves, from position `first` on.
  struct Fork {
    u32 node;
    u32 first;
    u32 lefts;
  };

  explicit LeafOrder(const Tree& tree);

  std::vector<u32> leaves;
  std::vector<Fork> forks;  // each before those below it
};

}  // namespace ramet
