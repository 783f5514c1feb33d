#pragma once

#include <mutex>

#include "dataset/dataset.h"
#include "predict/host_rows.h"

namespace ramet {

// The rows of a binned dataset, each value standing for its bin. Throws if the model asks anything
// of a value that its bin does not tell.
HostRows binned_rows(const CompiledModel& model, const Dataset& data);

// Of all those rows, from the margins if there are any.
void predict_bins(const Model& model, const Config& config, const Dataset& data,
                  const MatrixView& margins, double* results);

// Predicts one dataset with model after model. A model that starts with the trees of the last costs
// only its new ones.
class DatasetScores {
 public:
  // Returns how many trees it had to apply.
  size_t predict(const Model& model, const Config& config, const Dataset& data, double* results);

 private:
  std::mutex mutex_;
  std::vector<u64> tree_hashes_;
  std::vector<double> scores_;
};

}  // namespace ramet
