#pragma once

#include <span>

#include "math/losses.h"
#include "math/ranked_terms.h"
#include "math/ranking.h"
#include "network/exact_sum.h"

namespace ramet {

struct RankedSums {
  ExactSum terms;
  RankedRow weights;  // of all rows
};

// A dataset's scores, wherever they are kept. Only sums come back from there.
class ScoreSource {
 public:
  virtual ~ScoreSource() = default;

  virtual ExactSum sum_losses(const LossRule& rule) = 0;
  // Each query's, times its weight.
  virtual ExactSum sum_query_quality(const QueryRule& rule, std::span<const double> gains) = 0;
  // Over all ranks.
  virtual RankedSums sum_ranked_terms(const RankedRule& rule, std::span<const double> direction,
                                      Collective& collective) = 0;
};

}  // namespace ramet
