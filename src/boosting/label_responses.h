#pragma once

#include "boosting/category_interactions.h"
#include "objective/objective.h"

namespace ramet {

// An output for each target, or for each class with the commonest first.
std::vector<size_t> outputs_by_frequency(const Objective& objective);

// What label means are taken of: the label, or with several classes whether a row is of the class
// `output`. Rows that start from scores of their own give their Newton step from there instead.
std::vector<WeightedValue> responses_of(const Dataset& data, const Objective& objective,
                                        size_t output, Collective& collective);

}  // namespace ramet
