#pragma once

#include <vector>

#include "metric/score_source.h"

namespace ramet {

// Orders the rows of all ranks by key, and sums their ranked terms.
RankedSums sum_ranked_rows(std::vector<RankedRow> rows, const RankedRule& rule,
                           Collective& collective);

}  // namespace ramet
