#pragma once

#include <string>

#include "dataset/dataset.h"
#include "io/feature_match.h"

namespace ramet {

// For data that adds trees to an earlier model.
struct TableHook {
  // How to read the training table, which is null for a file.
  std::function<InputSchema(const Table* given)> schema_for;
  std::vector<bool> needed_features;
  // Sees each table before it is binned.
  std::function<void(Table&)> apply;
};

// What to read of a table: the values of those features, and the columns that have other roles.
Needs needs_of(const InputSchema& schema, const std::vector<bool>& features);

// Reads a caller's table as an earlier model did, but does not bin it.
Table read_like_earlier(Table table, const Config& config, const TableHook& hook);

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
