#pragma once

#include <string_view>

#include "io/targets.h"

namespace ramet {

enum class LabelRange { kAny, kNotNegative, kPositive, kProbability, kBinary, kClass };

// For one target. Throws for the first label outside the range. `user` is such as
// "objective=binary".
void check_labels(const Targets& targets, LabelRange range, size_t classes, std::string_view user);

}  // namespace ramet
