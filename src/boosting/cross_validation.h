#pragma once

#include "boosting/training.h"

namespace ramet {

// The rows to train on and the rows to judge by, for each fold.
struct Fold {
  std::vector<u32> training;
  std::vector<u32> held_out;
};

std::vector<Fold> make_folds(const Dataset& data, const Config& config);

// Trains a model for each fold, all on the bins of `data`. Returns the mean and spread of the
// metrics at the last round, or at the best if it stopped early.
LearningCurves::Point cross_validate(const Dataset& data, const Config& config, PhaseTimes& times,
                                     const RoundCallback& on_round = {});

}  // namespace ramet
