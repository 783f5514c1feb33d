#pragma once

#include "dataset/derived_dataset.h"
#include "presets/label_view.h"

namespace ramet {

// The features of one column of free text.
class TextFeatures {
 public:
  TextFeatures(const Dataset& data, size_t column, Collective& collective);

  // Its length, and the counts of its commonest words and pairs of words.
  void add_counts(size_t most_words, FeaturePlan& plan) const;
  // For each response, the score of a ridge regression on all words and pairs that recur. Trees
  // could not add up the evidence of so many rare words.
  void add_scores(const LabelView& labels, FeaturePlan& plan) const;

 private:
  u32 column_;
  Collective& collective_;
  // Of the tokens that recur, in order of their hashes.
  std::vector<u32> hashes_;
  std::vector<u64> rows_with_;
  std::vector<double> rarities_;
  TokenLists known_;            // each row's, by their places in those lists
  std::vector<double> scales_;  // of each row, so that long texts do not outweigh short ones
};

}  // namespace ramet
