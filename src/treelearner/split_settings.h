#pragma once

#include <vector>

#include "common/error.h"
#include "config/config.h"
#include "dataset/dataset.h"
#include "math/split_scan.h"

namespace ramet {

// The parameters of the split search, as host and device read them.
struct SplitSettings {
  SplitSettings(const Config& config, const Dataset& data);

  static SplitRules rules_of(const Config& config);

  // The least sum of fixed-point hessians that reaches min_sum_hessian_in_leaf.
  i64 least_hessian(FixedUnit unit) const;

  SplitRules rules;
  double min_hessian;
  size_t sorted_features = 0;  // whose categories are sorted by their gradients
  bool is_plain;               // no option adjusts outputs or gains, or picks thresholds
  // Where a feature lies in a histogram is for each learner to fill in.
  std::vector<FeatureTraits> features;
};

// A parameter's list, which has a value for each feature of the schema, cut down to the binned
// ones. A derived feature has the value of its column.
template <typename Value>
std::vector<Value> per_binned_feature(std::string_view name, const std::vector<Value>& values,
                                      const Dataset& data) {
  std::vector<Value> picked;
  if (values.empty()) return picked;
  if (values.size() != data.binning->schema.features) {
    fail(ErrorKind::kArgument, "{} has {} values, but the data has {} features", name,
         values.size(), data.binning->schema.features);
  }
  for (const BinnedFeature& feature : data.features())
    picked.push_back(values[data.binning->schema.sources_of(feature.index)[0]]);
  return picked;
}

}  // namespace ramet
