#pragma once

// Training that another training does for its own ends: to try a preset's recipes, or to calibrate
// an interval.

#include <deque>

#include "training/folds.h"
#include "training/training_loop.h"

namespace ramet {

// Thrown when the outer training's Progress breaks an inner one off.
struct BrokenOff {};

// The log of a hundred members would bury what the outer training has to say. At verbosity 2 it is
// kept.
class QuietScope {
 public:
  QuietScope();
  QuietScope(const QuietScope&) = delete;
  QuietScope& operator=(const QuietScope&) = delete;
  ~QuietScope();

 private:
  int outer_;
};

inline constexpr JobOptions kInnerJob{.logs_metrics = false, .has_checkpoints = false};

// Without what would make a member write files, judge itself in another way, or have inner runs.
Config for_inner_member(Config config);

// Trains the jobs together. Throws BrokenOff.
void run_quietly(std::span<Job> jobs, const Progress& progress);

// Up to `most` folds of those rows of a whole dataset that have weight, or none if they are too
// few. Under `cv_folds=time` they are the last ones.
std::vector<Fold> inner_folds(const RowSet& whole, const Config& config, size_t most,
                              Collective& collective);

}  // namespace ramet
