#pragma once

#include <functional>
#include <span>

#include "boosting/learning_curves.h"

namespace ramet {

// Told after each round how many are done. Returns false to break off.
using RoundCallback = std::function<bool(size_t rounds)>;

// With several boosters, the mean and the spread of their metrics.
LearningCurves::Point evaluate_all(std::span<Booster* const> boosters, size_t round);

// Trains boosters in step, until `num_iterations` rounds are done or their mean metrics stop them
// early. Logs the metrics, and returns the number of rounds to keep.
size_t run_rounds(std::span<Booster* const> boosters, LearningCurves& curves,
                  const RoundCallback& on_round);

struct TrainingResult {
  std::optional<Model> model;  // absent if the run was broken off
  std::string metrics_csv;
};

// A whole run of one booster, with its checkpoints. If it is broken off or fails, it saves one,
// provided that `output_model` or `snapshot_freq` is given.
TrainingResult run_training(Booster& booster, const RoundCallback& on_round = {});
// Writes `metrics_file` and `importance_file`. The model should be safe by then.
void write_reports(const TrainingResult& result, const Config& config);

}  // namespace ramet
