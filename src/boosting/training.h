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

// A whole run of one booster, with its checkpoints and reports. If it is broken off, it returns
// nothing. Then, and if it fails, it saves a checkpoint, provided that `output_model` or
// `snapshot_freq` is given.
std::optional<Model> run_training(Booster& booster, const RoundCallback& on_round = {});

std::string checkpoint_path(const Config& config);

}  // namespace ramet
