#include <algorithm>
#include <limits>
#include <numeric>

#include "model/model_fields.h"
#include "model/tree.h"

namespace ramet {
namespace {

constexpr size_t kMostItems = std::numeric_limits<i32>::max();

std::vector<NodeStats> read_stats(const ModelFields& fields, const std::string& prefix,
                                  const std::vector<double>& values) {
  const auto weights = fields.optional_numbers<double>(prefix + "_weight", values.size());
  const auto counts = fields.optional_numbers<i64>(prefix + "_count", values.size());
  std::vector<NodeStats> stats;
  for (size_t i = 0; i < values.size(); ++i) stats.push_back({values[i], weights[i], counts[i]});
  return stats;
}

void read_nodes(const ModelFields& fields, size_t features, Tree& tree) {
  const size_t count = tree.leaves.size() - 1;
  const auto split_features = fields.numbers<u32>("split_feature", count);
  const auto thresholds = fields.numbers<double>("threshold", count);
  const auto lefts = fields.numbers<i32>("left_child", count);
  const auto rights = fields.numbers<i32>("right_child", count);
  const auto decisions = fields.optional_numbers<u8>("decision_type", count);
  const auto gains = fields.optional_numbers<double>("split_gain", count);
  const auto stats =
      read_stats(fields, "internal", fields.optional_numbers<double>("internal_value", count));
  const auto bitsets = static_cast<double>(tree.bitset_starts.size() - 1);
  for (size_t i = 0; i < count; ++i) {
    fields.require(split_features[i] < features, "split_feature", "is beyond max_feature_idx");
    fields.require(decisions[i] < kZeroMissingDecision + kNanMissingDecision, "decision_type",
                   "is unknown");
    const TreeNode node{static_cast<i32>(split_features[i]),
                        decisions[i],
                        thresholds[i],
                        lefts[i],
                        rights[i],
                        gains[i],
                        stats[i]};
    const bool names_bitset = node.threshold >= 0 && node.threshold < bitsets &&
                              node.threshold == std::floor(node.threshold);
    fields.require(node.is_categorical() ? names_bitset : !std::isnan(node.threshold), "threshold",
                   "is out of range");
    tree.nodes.push_back(node);
  }
}

// Every node and leaf must be reached from the root exactly once.
void check_shape(const ModelFields& fields, const Tree& tree) {
  const auto nodes = static_cast<i64>(tree.nodes.size());
  const auto leaves = static_cast<i64>(tree.leaves.size());
  std::vector<bool> reached(nodes + leaves);
  for (std::vector<i32> pending{tree.root()}; !pending.empty();) {
    const i32 at = pending.back();
    pending.pop_back();
    fields.require(at >= -leaves && at < nodes && !reached[at + leaves], "left_child",
                   "and right_child do not form a tree");
    reached[at + leaves] = true;
    if (at >= 0) pending.insert(pending.end(), {tree.nodes[at].left, tree.nodes[at].right});
  }
  fields.require(std::ranges::find(reached, false) == reached.end(), "left_child",
                 "and right_child leave nodes out");
}

void read_linear_terms(const ModelFields& fields, size_t features, Tree& tree) {
  const auto constants = fields.numbers<double>("leaf_const", tree.leaves.size());
  const auto counts = fields.numbers<u32>("num_features", tree.leaves.size());
  const size_t total = std::accumulate(counts.begin(), counts.end(), size_t{0});
  const auto used = fields.numbers<u32>("leaf_features", total);
  const auto coefficients = fields.numbers<double>("leaf_coeff", total);
  for (size_t leaf = 0, at = 0; leaf < counts.size(); ++leaf) {
    LinearTerms& terms = tree.linear.emplace_back();
    terms.constant = constants[leaf];
    for (const size_t end = at + counts[leaf]; at < end; ++at) {
      fields.require(used[at] < features, "leaf_features", "is beyond max_feature_idx");
      terms.features.push_back(static_cast<i32>(used[at]));
      terms.coefficients.push_back(coefficients[at]);
    }
  }
}

}  // namespace

Tree read_tree(const ModelFields& fields, size_t features) {
  Tree tree;
  tree.leaves =
      read_stats(fields, "leaf",
                 fields.numbers<double>("leaf_value", fields.integer("num_leaves", 1, kMostItems)));
  if (const size_t bitsets = fields.integer("num_cat", 0, kMostItems); bitsets > 0) {
    tree.bitset_starts = fields.numbers<u32>("cat_boundaries", bitsets + 1);
    fields.require(std::ranges::is_sorted(tree.bitset_starts), "cat_boundaries", "is out of order");
    tree.bitset_words = fields.numbers<u32>("cat_threshold", tree.bitset_starts.back());
  }
  if (tree.leaves.size() > 1) read_nodes(fields, features, tree);
  check_shape(fields, tree);
  if (fields.has("is_linear") && fields.integer("is_linear", 0, 1) == 1) {
    read_linear_terms(fields, features, tree);
  }
  if (fields.has("shrinkage")) tree.shrinkage = fields.numbers<double>("shrinkage", 1)[0];
  return tree;
}

}  // namespace ramet
