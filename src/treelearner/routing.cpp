#include "treelearner/routing.h"

#include <algorithm>

#include "common/error.h"

namespace ramet {
namespace {

SplitRule rule_of_node(const Dataset& data, const Tree& tree, const TreeNode& node,
                       std::vector<u32>& words) {
  size_t feature = data.binning->number_of(node.feature);
  // A threshold on categories is on their label means, which follow them.
  if (!node.is_categorical() && data.features()[feature].mapper.is_categorical()) ++feature;
  const BinMapper& mapper = data.features()[feature].mapper;
  if (!node.is_categorical()) {
    const auto bound = std::ranges::lower_bound(mapper.bounds(), node.threshold);
    return threshold_rule(data, feature, bound - mapper.bounds().begin(),
                          (node.decision & kDefaultLeftDecision) != 0);
  }
  std::vector<u16> bins;
  const std::span<const u32> bitset = tree.bitset(node);
  for (size_t word = 0; word < bitset.size(); ++word) {
    for (u32 bits = bitset[word]; bits != 0; bits &= bits - 1) {
      bins.push_back(mapper.bin_of(static_cast<double>(word * 32 + std::countr_zero(bits))));
    }
  }
  return category_rule(data, feature, bins, words);
}

}  // namespace

SplitRule threshold_rule(const Dataset& data, size_t feature, u32 threshold, bool missing_left) {
  return {data.layout.places[feature], threshold, data.features()[feature].mapper.missing_bin(),
          missing_left ? 1U : 0U, kNoBitset};
}

SplitRule category_rule(const Dataset& data, size_t feature, std::span<const u16> left_bins,
                        std::vector<u32>& words) {
  const FeaturePlace& place = data.layout.places[feature];
  const size_t start = words.size();
  words.resize(start + ceil_div(place.bins, 32));
  for (const u16 bin : left_bins) words[start + bin / 32] |= 1U << bin % 32;
  return {place, 0, kNoBin, 0, static_cast<i32>(start)};
}

std::vector<bool> columns_holding(const Layout& layout, const BitSet& features) {
  std::vector<bool> held(layout.bundles.size() + 1, features.words.empty());
  for (const u32 feature : features.items()) held[layout.column_or_end(feature)] = true;
  return held;
}

void require_raw_values(const Dataset& data) {
  if (data.raw_values.size() != data.rows * data.features().size()) {
    fail(ErrorKind::kArgument,
         "linear_tree needs the raw values; give linear_tree=true when each dataset is binned");
  }
}

void RoutedForest::append(const Dataset& data, std::span<const TreeUpdate> updates) {
  const Tree* previous = nullptr;
  for (const auto& [tree, output, factor] : updates) {
    const bool shares_nodes = previous != nullptr && tree->has_splits_of(*previous);
    previous = tree;
    trees.push_back({shares_nodes ? trees.back().first_node : static_cast<u32>(nodes.size()),
                     static_cast<u32>(values.size()), tree->root(), output});
    for (const TreeNode& node : std::span(tree->nodes).first(shares_nodes ? 0 : tree->nodes.size()))
      nodes.push_back({rule_of_node(data, *tree, node, bitsets), node.left, node.right});
    if (!tree->linear.empty()) {
      require_raw_values(data);
      first_terms.resize(values.size());
      if (terms.empty()) terms.emplace_back();  // so that no leaf's terms start at 0
    }
    for (const LinearTerms& leaf : tree->linear) {
      first_terms.push_back(terms.size());
      terms.push_back({leaf.constant * factor, leaf.features.size()});
      for (size_t i = 0; i < leaf.features.size(); ++i)
        terms.push_back({leaf.coefficients[i] * factor, data.binning->number_of(leaf.features[i])});
    }
    for (const NodeStats& leaf : tree->leaves) values.push_back(leaf.value * factor);
  }
  if (!terms.empty()) first_terms.resize(values.size());
}

}  // namespace ramet
