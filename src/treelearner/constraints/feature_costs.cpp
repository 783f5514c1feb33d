#include "treelearner/constraints/feature_costs.h"

#include <algorithm>
#include <utility>

#include "treelearner/split_settings.h"

namespace ramet {

FeatureCosts::FeatureCosts(const Config& config, const Dataset& data)
    : data_(data),
      tradeoff_(config.cegb_tradeoff),
      per_row_(config.cegb_penalty_split),
      coupled_(per_binned_feature("cegb_penalty_feature_coupled",
                                  config.cegb_penalty_feature_coupled, data)),
      lazy_(
          per_binned_feature("cegb_penalty_feature_lazy", config.cegb_penalty_feature_lazy, data)) {
  for (u32 feature = 0; feature < lazy_.size(); ++feature) {
    if (lazy_[feature] > 0) payments_->features.push_back(feature);
  }
}

bool FeatureCosts::applies(const Config& config) {
  return config.cegb_penalty_split > 0 || !config.cegb_penalty_feature_coupled.empty() ||
         !config.cegb_penalty_feature_lazy.empty();
}

bool FeatureCosts::pay_for(u32 feature) {
  return is_coupled() && std::exchange(coupled_[feature], 0) > 0;
}

void FeatureCosts::pay_for(const Tree& tree) {
  const std::vector<u32>& costly = payments_->features;
  std::vector<i32> node_bits;
  for (const TreeNode& node : tree.nodes) {
    const u32 feature = data_.binning->number_of(node.feature);
    pay_for(feature);
    const auto bit = std::ranges::lower_bound(costly, feature);
    node_bits.push_back(
        bit != costly.end() && *bit == feature ? static_cast<i32>(bit - costly.begin()) : kNone);
  }
  if (std::ranges::all_of(node_bits, [](i32 bit) { return bit == kNone; })) return;
  const TreeUpdate update{&tree, 0};
  payments_->trees.push_back({RoutedForest(data_, {&update, 1}), std::move(node_bits)});
}

void FeatureCosts::append_costs(i64 rows, std::vector<double>& costs) const {
  const double of_split = per_row_ * static_cast<double>(rows);
  for (size_t feature = 0; feature < data_.features().size(); ++feature)
    costs.push_back(tradeoff_ * (of_split + (is_coupled() ? coupled_[feature] : 0)));
}

void FeatureCosts::charge(std::span<const i64> unpaid, std::span<const u32> path,
                          double* costs) const {
  for (size_t bit = 0; bit < payments_->features.size(); ++bit) {
    const u32 feature = payments_->features[bit];
    if (std::ranges::find(path, feature) == path.end())
      costs[feature] += tradeoff_ * lazy_[feature] * static_cast<double>(unpaid[bit]);
  }
}

}  // namespace ramet
