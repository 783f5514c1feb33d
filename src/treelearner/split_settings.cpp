#include "treelearner/split_settings.h"

#include <algorithm>

namespace ramet {

SplitSettings::SplitSettings(const Config& config, const Dataset& data)
    : rules{.lambda_l1 = config.lambda_l1,
            .lambda_l2 = config.lambda_l2,
            .max_delta_step = config.max_delta_step,
            .path_smooth = config.path_smooth,
            .min_hessian = config.min_sum_hessian_in_leaf,
            .min_rows = std::max(config.min_data_in_leaf, 1),
            .cat_l2 = config.cat_l2,
            .cat_smooth = config.cat_smooth,
            .min_group_rows = config.min_data_per_group,
            .most_listed = static_cast<u32>(config.max_cat_threshold),
            .adjusts_outputs = config.max_delta_step > 0 ? 1U : 0U,
            .draws_thresholds = 0,
            .weighs_features = 0} {
  for (u32 feature = 0; feature < data.features().size(); ++feature) {
    const BinMapper& mapper = data.features()[feature].mapper;
    u32 style = kByThreshold;
    if (mapper.is_categorical()) {
      style = mapper.bins() <= static_cast<u32>(config.max_cat_to_onehot) ? kOneCategory
                                                                          : kSortedCategories;
    }
    features.push_back({.gain_factor = 1,
                        .feature = feature,
                        .first_entry = 0,
                        .entry_stride = 1,
                        .bins = mapper.bins(),
                        .implied_bin = data.layout.places[feature].implied_bin,
                        .missing_bin = mapper.missing_bin(),
                        .style = style,
                        .monotone = 0});
  }
}

}  // namespace ramet
