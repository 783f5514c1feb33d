#pragma once

#include "metric/metric.h"

namespace ramet {

// These compare each event with all rows that outlast it, on the host.

Metric cox_loss(const RowSet& rows, Collective& collective);

// Harrell's concordance index: of the pairs in which one row is known to have its event first, the
// share that the scores put in that order. Equal scores count half. With `scores_are_risks` a high
// score means an early event, and otherwise a late one.
Metric concordance_index(const RowSet& rows, bool scores_are_risks, Collective& collective);

}  // namespace ramet
