#pragma once

#include "presets/preset_checkpoint.h"
#include "presets/recipe_trials.h"

namespace ramet {

// Trains the blend of `preset=best`, and hands it to the member, which has no rounds yet.
void train_best(const PresetTask& task, PresetCheckpoint& checkpoint, Member& member);

}  // namespace ramet
