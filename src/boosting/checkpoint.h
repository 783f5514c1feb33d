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
  void save(const std::string& path, const LearningCurves& curves);
  // Into a booster with no rounds. Refuses the checkpoint of other data or parameters.
  void restore(const std::string& path, LearningCurves& curves);

 private:
  Booster& booster_;
  std::optional<u64> data_fingerprint_;
};

}  // namespace ramet
