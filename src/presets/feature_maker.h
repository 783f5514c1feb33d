#pragma once

#include "presets/text_features.h"

namespace ramet {

// Makes the datasets that a preset's members train on. Each has all rows, but features that are
// made from labels know only those of its `training` rows, so that the others can judge it.
class FeatureMaker {
 public:
  // The config has the dataset's bin parameters and classes.
  FeatureMaker(std::shared_ptr<const Dataset> data, const Config& config, Collective& collective);

  struct Features {
    FeaturePlan plan;
    std::shared_ptr<const Dataset> data;
  };
  // With the calendar parts of dates, and the words of free text.
  Features basic(const RowSet& training) const;

  // Also with label means, counts, crosses and arithmetic. Those that combine two features take
  // the ones with the highest `gains`, which has an entry for each feature of `basic`.
  std::shared_ptr<const Dataset> rich(const RowSet& training, Features basic,
                                      std::span<const double> gains) const;

  // Whether `basic` is the same for any training rows.
  bool ignores_labels() const { return texts_.empty(); }

 private:
  bool is_free(size_t feature, const InputSchema& schema) const;
  void add_calendar_parts(size_t column);
  LabelView labels_of(const RowSet& training) const;
  std::shared_ptr<const Dataset> dataset_of(const FeaturePlan& plan) const;
  void add_arithmetic(std::span<const BinnedFeature* const> numbers, FeaturePlan& plan) const;

  std::shared_ptr<const Dataset> data_;
  const Config& config_;
  Collective& collective_;
  std::unique_ptr<const Objective> objective_;
  std::vector<TextFeatures> texts_;
  FeaturePlan common_;
  std::shared_ptr<const Dataset> common_data_;  // if it ignores labels
};

}  // namespace ramet
