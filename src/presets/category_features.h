#pragma once

// Label means and counts of categories, and of their crosses.

#include "dataset/derived_dataset.h"
#include "presets/label_view.h"

namespace ramet {

// A derived feature that numbers the groups of rows from 0, such as those of each category.
struct RowGroups {
  u32 feature;
  size_t count;
  std::vector<u32> of_row;
};

// By the bins of a feature, whose values are those of `base` and the plan.
RowGroups group_by_bins(const Dataset& base, const BinnedFeature& feature, FeaturePlan& plan);

// By both. Empty if the groups would be too small to tell anything, or no finer than either.
std::optional<RowGroups> cross(const RowGroups& first, const RowGroups& second, FeaturePlan& plan,
                               Collective& collective);

// How many other rows a row's group has.
void add_group_sizes(const RowGroups& groups, FeaturePlan& plan, Collective& collective);

// One for each response. A small group's is drawn towards the mean of all, and the more so the less
// the groups differ.
void add_label_means(const RowGroups& groups, const LabelView& labels, FeaturePlan& plan,
                     Collective& collective);

}  // namespace ramet
