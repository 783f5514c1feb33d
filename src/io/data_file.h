#pragma once

#include <string>

#include "io/dataset.h"

namespace ramet {

// Sees a table before it is binned.
struct TableHook {
  std::vector<bool> needed_features;  // besides those that have bins
  std::function<void(Table&)> apply;
};

// Loads a text file or a binary dataset. A validation file takes the training data's `binning`.
Dataset load_dataset(const std::string& path, const Config& config,
                     const std::shared_ptr<const Binning>& binning = nullptr,
                     const TableHook* hook = nullptr);

}  // namespace ramet
