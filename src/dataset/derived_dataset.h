#pragma once

// Datasets that have derived features beside the columns of a table.

#include <set>

#include "dataset/dataset_copy.h"

namespace ramet {

// How such a dataset differs from its base.
struct FeaturePlan {
  // Returns its number. Unless it `is_split_on`, it only serves others as an operand.
  u32 add(Derivation derivation, bool is_split_on);

  InputSchema schema;
  std::vector<u32> split_on{};
  std::set<size_t> dropped{};  // columns that derived features stand in for
  // For features that are made from labels: the values of all rows, in which no training row sees
  // its own label. Other datasets get theirs from the derivation.
  std::map<size_t, std::vector<float>> own_values{};
};

// Finds bins for the plan's features. Those with only one are left out.
Dataset derive_dataset(const Dataset& base, const FeaturePlan& plan, const Config& config,
                       Collective& collective);

// For a dataset with the bins of `binning->base`.
Dataset derive_like(const Dataset& base, const std::shared_ptr<const Binning>& binning);

// The values of a feature of `schema` in all rows.
std::vector<double> derived_values(const Dataset& base, const InputSchema& schema, size_t feature);

}  // namespace ramet
