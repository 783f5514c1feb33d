#pragma once

#include <span>
#include <vector>

#include "boosting/member.h"

namespace ramet {

// Trains a round of each member. They must be seated on one learner, or be only one. As many as it
// has workspaces for take each step together.
//
// Returns for each whether it can go on. It cannot if no tree found a split and there is no other
// sample to try; such a round is kept only if it is the first.
std::vector<bool> train_round_together(std::span<Member* const> members);

}  // namespace ramet
