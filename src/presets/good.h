#pragma once

#include "presets/recipe_trials.h"

namespace ramet {

// Gives the member, which has no rounds yet, the features and parameters of `preset=good`.
void prepare_good(const PresetTask& task, Member& member);

}  // namespace ramet
