#pragma once

#include <string>

#include "dataset/dataset.h"

namespace ramet {

// Sees a table before it is binned.
struct TableHook {
  std::vector<bool> needed_features;  // besides those that have bins
  std::function<void(Table&)> apply;
};

// Bins a caller's table. A validation table takes the training data's `binning`.
Dataset bin_table(Table table, const Config& config,
                  const std::shared_ptr<const Binning>& binning = nullptr,
                  const TableHook* hook = nullptr, Collective& collective = single_process());

// With `{rank}` filled in.
std::string path_of_shard(std::string path, const Config& config, const Collective& collective);

// Loads this rank's rows of a text file or a binary dataset. A validation file takes the training
// data's `binning`.
Dataset load_dataset(const std::string& pattern, const Config& wanted,
                     const std::shared_ptr<const Binning>& binning = nullptr,
                     const TableHook* hook = nullptr, Collective& collective = single_process());

}  // namespace ramet
