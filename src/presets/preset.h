#pragma once

#include "training/training_loop.h"

namespace ramet {

// Readies a member for a whole run, as its `preset` says. Under `good` it then has other parameters
// and features. Under `best` it has a finished model, and no rounds left to train. A member that
// has rounds already stays as it is. Returns false if `progress` broke that off. Of many members,
// the log names only presets that choose something.
bool apply_preset(Member& member, const Model* earlier, const Progress& progress,
                  bool is_alone = true);

// For work that presets do not apply to, which `task` names.
void refuse_presets(const Config& config, std::string_view task);

}  // namespace ramet
