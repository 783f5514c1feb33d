// Splits that sort thousands of categories by their gradients learn the noise in them. Instead,
// each training row's category is replaced by the mean label of its rows in the other folds, and is
// split like a number. In the model, such a split lists the categories whose mean over all rows
// lies on one side of the threshold. Where categories differ in more than their means, the trees
// get the categories as well.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "dataset/dataset.h"
#include "model/tree.h"
#include "objective/objective.h"

namespace ramet {

// All that an encoding depends on, besides the data.
struct EncodingSettings {
  explicit EncodingSettings(const Config& config);
  bool operator==(const EncodingSettings&) const = default;

  ObjectiveSettings objective;
  bool encodes_any_objective;
  u64 key;
  size_t most_bins;
  size_t fewest_bin_rows;
  i64 sample_rows;
};

bool may_use_label_means(const Dataset& data);

class TargetEncoding {
 public:
  // Null if no feature is encoded. The dataset keeps its last encoding, for members that agree in
  // their settings.
  static std::shared_ptr<const TargetEncoding> of(const Dataset& data,
                                                  const EncodingSettings& settings,
                                                  const Objective& objective,
                                                  Collective& collective);
  TargetEncoding(const Dataset& data, EncodingSettings settings, const Objective& objective,
                 Collective& collective);

  const EncodingSettings& settings() const { return settings_; }
  // What trees are grown on.
  const std::shared_ptr<const Dataset>& encoded() const { return encoded_; }
  // The same tree, over the categories themselves.
  Tree decode(Tree tree) const;

 private:
  EncodingSettings settings_;
  std::shared_ptr<const Binning> binning_;
  std::shared_ptr<const Dataset> encoded_;
  std::map<i32, std::vector<double>> means_;  // for each encoded feature, of each of its bins
};

}  // namespace ramet
