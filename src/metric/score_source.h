#pragma once

#include <functional>
#include <span>

#include "dataset/row_set.h"
#include "math/losses.h"
#include "math/ranked_terms.h"
#include "math/ranking.h"
#include "network/exact_sum.h"

namespace ramet {

struct RankedSums {
  ExactSum terms;
  RankedRow weights;  // of all rows
};

// A result that may not be ready yet. Ask for all that you need before you wait for the first, and
// a device computes them together. The scores must not change in between.
template <typename Result>
using Later = std::function<Result()>;

// A dataset's scores, wherever they are kept. For most metrics, only sums come back from there.
class ScoreSource {
 public:
  virtual ~ScoreSource() = default;

  virtual void read(std::span<double> scores) = 0;
  virtual Later<ExactSum> sum_losses(const LossRule& rule, const RowSet& rows) = 0;
  // Each query's, times its weight. The spans must last until the result has been taken.
  virtual Later<ExactSum> sum_query_quality(const QueryRule& rule, std::span<const double> gains,
                                            std::span<const QueryScale> scales) = 0;
  // Over all ranks.
  virtual Later<RankedSums> sum_ranked_terms(const RankedRule& rule,
                                             std::span<const double> direction, const RowSet& rows,
                                             Collective& collective) = 0;
};

}  // namespace ramet
