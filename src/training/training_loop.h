#pragma once

#include <functional>
#include <span>

#include "training/job.h"

namespace ramet {

// Told after each round how many the furthest job has done. Returns false to break off.
using Progress = std::function<bool(size_t rounds)>;

// The one loop of rounds, behind every front end. It runs as many jobs together as fit in memory,
// and then the next. All their members must have the same ranks.
class TrainingLoop {
 public:
  explicit TrainingLoop(std::span<Job> jobs, Progress progress = {})
      : jobs_(jobs), progress_(std::move(progress)) {}

  // Returns false if it was broken off. Then, or if it fails, unfinished jobs leave their
  // checkpoints.
  bool run();

 private:
  bool run_together(std::span<Job> jobs);
  // Of the members of finished jobs that have an `interval`.
  bool fit_all_bounds(std::span<Job> jobs) const;

  std::span<Job> jobs_;
  Progress progress_;
  BatchScheduler scheduler_;
};

// One model, with its checkpoints. It is absent if the run was broken off.
struct TrainingResult {
  std::optional<Model> model;
  LearningCurves curves;
};
TrainingResult train_alone(Member& member, const Progress& progress = {});

// Writes `metrics_file` and `importance_file`. The model, unless null, should be safe by then.
void write_reports(const LearningCurves& curves, const Model* model, const Config& config);

}  // namespace ramet
