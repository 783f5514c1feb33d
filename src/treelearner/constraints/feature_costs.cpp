#include "treelearner/constraints/feature_costs.h"

#include <utility>

#include "common/parallel.h"
#include "treelearner/routing.h"
#include "treelearner/tree_builder.h"

namespace ramet {

FeatureCosts::FeatureCosts(const Config& config, const Dataset& data, Collective& collective)
    : data_(data),
      collective_(collective),
      tradeoff_(config.cegb_tradeoff),
      per_row_(config.cegb_penalty_split),
      coupled_(per_binned_feature("cegb_penalty_feature_coupled",
                                  config.cegb_penalty_feature_coupled, data)),
      lazy_(
          per_binned_feature("cegb_penalty_feature_lazy", config.cegb_penalty_feature_lazy, data)) {
  for (const double cost : lazy_) paid_rows_.emplace_back(cost > 0 ? data.rows : 0);
}

bool FeatureCosts::applies(const Config& config) {
  return config.cegb_penalty_split > 0 || !config.cegb_penalty_feature_coupled.empty() ||
         !config.cegb_penalty_feature_lazy.empty();
}

void FeatureCosts::start_round(std::vector<u32> root_rows, size_t trees) {
  node_rows_.assign(trees - 1, root_rows);
  node_rows_.push_back(std::move(root_rows));
}

void FeatureCosts::add_children(std::span<const GrowthNode> nodes, u32 id) {
  if (!follows_rows()) return;
  std::vector<u32> words;
  const SplitRule rule = rule_of_split(data_, nodes[id].best, words);
  node_rows_.resize(nodes.size());
  for (const u32 row : std::exchange(node_rows_[id], {})) {
    const bool left = goes_left(rule, words.data(), read_bin(data_.bin_rows(), rule.place, row));
    node_rows_[nodes[id].left_child + (left ? 0 : 1)].push_back(row);
  }
}

bool FeatureCosts::pay_for(u32 feature) {
  return is_coupled() && std::exchange(coupled_[feature], 0) > 0;
}

void FeatureCosts::pay_for(const Tree& tree) {
  std::vector<size_t> features;
  for (const TreeNode& node : tree.nodes) {
    features.push_back(data_.binning->number_of(node.feature));
    pay_for(features.back());
  }
  if (!follows_rows()) return;
  const TreeUpdate update{&tree, 0};
  const RoutedForest forest(data_, {&update, 1});
  // Whole words of the bit sets, so that no two tasks share one.
  parallel_ranges(data_.rows, 4096, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      for (i32 at = tree.root(); at >= 0;
           at = next_node(forest.nodes[at], forest.bitsets.data(), data_.bin_rows(), row)) {
        if (lazy_[features[at]] > 0) paid_rows_[features[at]].insert(row);
      }
    }
  });
}

void FeatureCosts::append_costs(const GrowthNode& node, u32 id, std::span<const u32> path,
                                std::vector<double>& costs) const {
  std::vector<i64> unpaid(lazy_.size());
  parallel_for(unpaid.size(), [&](size_t feature) {
    if (lazy_[feature] == 0 || std::ranges::find(path, feature) != path.end()) return;
    unpaid[feature] = std::ranges::count_if(
        node_rows_[id], [&](u32 row) { return !paid_rows_[feature].contains(row); });
  });
  collective_.sum(unpaid);
  for (size_t feature = 0; feature < data_.features().size(); ++feature) {
    double cost = per_row_ * static_cast<double>(node.total.count);
    if (is_coupled()) cost += coupled_[feature];
    if (follows_rows()) cost += lazy_[feature] * static_cast<double>(unpaid[feature]);
    costs.push_back(tradeoff_ * cost);
  }
}

}  // namespace ramet
