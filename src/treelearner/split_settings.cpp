#include "treelearner/split_settings.h"

#include <algorithm>

#include "common/text.h"
#include "treelearner/constraints/feature_costs.h"

namespace ramet {

SplitRules SplitSettings::rules_of(const Config& config) {
  const bool adjusts = config.max_delta_step > 0 || config.path_smooth > 0 || is_monotone(config);
  const bool weighs = !config.feature_contri.empty() || config.monotone_penalty > 0 ||
                      FeatureCosts::applies(config);
  return {.lambda_l1 = config.lambda_l1,
          .lambda_l2 = config.lambda_l2,
          .max_delta_step = config.max_delta_step,
          .path_smooth = config.path_smooth,
          .min_rows = std::max(config.min_data_in_leaf, 1),
          .cat_l2 = config.cat_l2,
          .cat_smooth = config.cat_smooth,
          .min_sorted_rows = static_cast<i64>(clamped(std::ceil(config.cat_smooth), 1, 0x1p62)),
          .min_group_rows = config.min_data_per_group,
          .most_listed = static_cast<u32>(config.max_cat_threshold),
          .adjusts_outputs = adjusts ? 1U : 0U,
          .draws_thresholds = config.extra_trees ? 1U : 0U,
          .weighs_features = weighs ? 1U : 0U};
}

i64 SplitSettings::least_hessian(FixedUnit unit) const {
  i64 low = -(i64{1} << 62);
  for (i64 step = i64{1} << 62; step > 0; step /= 2) {
    if (moments_of({0, low + step, 0}, unit).hessian < min_hessian) low += step;
  }
  return low + 1;
}

SplitSettings::SplitSettings(const Config& config, const Dataset& data)
    : rules(rules_of(config)),
      min_hessian(config.min_sum_hessian_in_leaf),
      is_plain(rules.adjusts_outputs + rules.draws_thresholds + rules.weighs_features == 0 &&
               config.forcedsplits_filename.empty()) {
  const std::vector<double> factors =
      per_binned_feature("feature_contri", config.feature_contri, data);
  const std::vector<int> directions =
      per_binned_feature("monotone_constraints", config.monotone_constraints, data);
  for (u32 feature = 0; feature < data.features().size(); ++feature) {
    const auto& [index, mapper, encoding] = data.features()[feature];
    const int direction = directions.empty() ? 0 : directions[feature];
    if (direction != 0 && (mapper.is_categorical() || encoding != Encoding::kPlain)) {
      fail(ErrorKind::kArgument, "monotone_constraints: {} is categorical, and so has no order",
           in_quotes(data.binning->schema.feature_name(index)));
    }
    u32 style = kByThreshold;
    if (mapper.is_categorical()) {
      style = mapper.bins() <= static_cast<u32>(config.max_cat_to_onehot) ? kOneCategory
                                                                          : kSortedCategories;
    }
    sorted_features += style == kSortedCategories ? 1 : 0;
    features.push_back({.gain_factor = factors.empty() ? 1 : factors[feature],
                        .feature = feature,
                        .first_entry = 0,
                        .entry_stride = 1,
                        .bins = mapper.bins(),
                        .implied_bin = data.layout.places[feature].implied_bin,
                        .missing_bin = mapper.missing_bin(),
                        .style = style,
                        .monotone = direction});
  }
}

}  // namespace ramet
