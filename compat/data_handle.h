#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "config/config.h"
#include "dataset/dataset.h"

namespace ramet::compat {

// What LightGBM's DatasetHandle points to: binned rows, or rows that are still being pushed.
class DataHandle {
 public:
  explicit DataHandle(Dataset data);
  // Without `bins`, they come from all rows, unless they are asked for earlier: then from `sample`.
  DataHandle(size_t rows, Config config, std::shared_ptr<const Binning> bins, Table sample);

  size_t rows() const { return data_ ? data_->rows : rows_; }
  const InputSchema& schema() const;
  std::shared_ptr<const Binning> binning();
  const Config& config() const { return config_; }
  const Targets& targets() const { return data_ ? data_->targets : targets_; }
  Targets& targets_to_change() { return data_ ? data_to_change().targets : targets_; }
  // As LightGBM hands them out. They last until the labels change.
  const std::vector<float>& float_labels() const;
  void rename(std::vector<std::string> names);

  // Throws while rows are missing.
  std::shared_ptr<const Dataset> data() const;
  // Boosters keep the data as they got it.
  Dataset& data_to_change();

  struct RowFields {
    const float* labels = nullptr;
    const float* weights = nullptr;
    const double* scores = nullptr;  // of the batch's rows, class after class
    const int32_t* queries = nullptr;
  };
  // Threads may push at once.
  void push(int64_t first_row, const Table& batch, const RowFields& fields);
  void finish();

  size_t classes = 1;
  bool waits_to_finish = false;

 private:
  std::shared_ptr<Dataset> data_;

  mutable std::mutex mutex_;
  size_t rows_ = 0;
  size_t pushed_rows_ = 0;
  Config config_;
  std::shared_ptr<const Binning> bins_;
  Table sample_;
  std::map<size_t, Table> batches_;
  Targets targets_;
  std::vector<int32_t> queries_;
  mutable std::vector<float> float_labels_;
};

// Parameters that pick a file's columns mean nothing for a table.
Dataset bin_in_memory(Table table, Config config, const std::shared_ptr<const Binning>& binning);

}  // namespace ramet::compat
