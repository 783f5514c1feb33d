#pragma once

#include "objective/objective.h"

namespace ramet {

// For several targets, several quantiles, or both. Each output gets the objective that it would
// have alone, on the rows that have its label. The quantiles of a target follow each other.
std::unique_ptr<Objective> make_several_outputs(const ObjectiveSettings& settings,
                                                const RowSet& rows, Collective& collective);

}  // namespace ramet
