#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "dataset/row_set.h"

namespace ramet {

struct FoldSettings {
  explicit FoldSettings(const Config& config)
      : folds(config.nfold),
        style(config.cv_folds),
        has_classes(takes_class_labels(config)),
        shuffles(config.cv_shuffle),
        key(config.random_key(RandomStream::kFolds, config.cv_seed)) {}

  size_t folds;
  std::string style;
  bool has_classes;
  bool shuffles;
  u64 key;
};

// The rows to train on, and the rows to judge by.
struct Fold {
  RowSet training;
  RowSet held_out;
};

// Queries, and rows with the same value of `cv_group_column`, stay together. The folds are the same
// however the rows are shared out among ranks.
// With `most`, only the last so many are made.
std::vector<Fold> make_folds(const RowSet& rows, const FoldSettings& settings,
                             Collective& collective, size_t most = SIZE_MAX);

}  // namespace ramet
