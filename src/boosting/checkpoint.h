#pragma once

#include <optional>
#include <string>

#include "boosting/learning_curves.h"

namespace ramet {

// Saves and restores a run. A checkpoint holds the trees as they were grown, the metrics so far and
// the position biases, and nothing of rows or devices: the scores are replayed from the trees.
class Checkpoints {
 public:
  explicit Checkpoints(Booster& booster) : booster_(booster) {}

  u64 data_fingerprint();
  // Notes that the booster is between two rounds, and that they are evaluated.
  void mark();
  // The run as it was at the last mark, whatever has failed since. Only rank 0 writes. The first
  // save replaces the file, and later ones add their new rounds to it.
  void save(const std::string& path, const LearningCurves& curves);
  size_t marked_rounds() const { return marked_rounds_; }
  // Into a booster with no rounds. Refuses the checkpoint of other data or parameters.
  void restore(const std::string& path, LearningCurves& curves);

 private:
  Booster& booster_;
  std::optional<u64> data_fingerprint_;
  size_t marked_rounds_ = 0;
  std::vector<double> marked_biases_;
  // Of the file so far.
  size_t saved_rounds_ = 0;
  size_t saved_bytes_ = 0;
};

// With the columns listed as categorical that were so in the run of `resume`. A checkpoint of
// format 1 may have dates and booleans among them.
Config with_columns_of_checkpoint(Config config);

}  // namespace ramet
