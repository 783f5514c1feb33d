#pragma once

#include "boosting/label_responses.h"

namespace ramet {

// The labels of some training rows, as features that are made from labels may see them.
//
// So that no row's feature follows from its own label, the training rows are dealt to *parts*. Such
// a feature is fitted once without each part, for the rows of that part, and once to all of them,
// for every other row.
struct LabelView {
  static constexpr u8 kParts = 5;
  static constexpr size_t kFits = kParts + 1;

  // `objective` is that of the whole dataset.
  LabelView(const RowSet& training, const Objective& objective, u64 key, Collective& collective);

  bool is_training(size_t row) const { return fit_of[row] < kParts; }

  // All lists have an entry for each row of the dataset.
  std::vector<u8> fit_of;  // its part, or kParts if it is no training row
  // Of the label, or of each of the commonest classes. Over the training rows, the weights have
  // mean 1, and the values mean 0 and variance 1. Other rows have zeros.
  std::vector<std::vector<WeightedValue>> responses;
  size_t training_rows;  // on all ranks
};

}  // namespace ramet
