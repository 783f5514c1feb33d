#pragma once

#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "math/routed_tree.h"
#include "model/tree.h"
#include "treelearner/constraints/bit_set.h"

namespace ramet {

// Adds factor * tree to one output's scores.
struct TreeUpdate {
  const Tree* tree;
  u32 output;
  double factor = 1;
};

SplitRule threshold_rule(const Dataset& data, size_t feature, u32 threshold, bool missing_left);
// Appends the rule's bitset to `words`.
SplitRule category_rule(const Dataset& data, size_t feature, std::span<const u16> left_bins,
                        std::vector<u32>& words);

// For each column, and then for the sparse values, whether it holds one of the features. A set with
// no words has all.
std::vector<bool> columns_holding(const Layout& layout, const BitSet& features);

// Throws unless the dataset was binned with `linear_tree`.
void require_raw_values(const Dataset& data);

// Trees that were grown on a dataset's binning, turned into rules over that dataset's storage.
struct RoutedForest {
  RoutedForest() = default;
  RoutedForest(const Dataset& data, std::span<const TreeUpdate> updates) { append(data, updates); }

  void append(const Dataset& data, std::span<const TreeUpdate> updates);

  RoutedLeaves leaves() const {
    return {values.data(), terms.empty() ? nullptr : first_terms.data(), terms.data()};
  }

  std::vector<RoutedTree> trees;
  std::vector<RoutingNode> nodes;
  std::vector<u32> bitsets;
  std::vector<double> values;
  // Empty unless some leaves are linear.
  std::vector<u32> first_terms;
  std::vector<RoutedTerm> terms;
};

}  // namespace ramet
