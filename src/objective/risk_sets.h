#pragma once

#include "dataset/row_set.h"
#include "math/fixed_point.h"

namespace ramet {

// Cox's partial likelihood. The *risk set* of a time is the rows that are still at risk then.
// Events at the same time share one, as Breslow has it.
//
// Scores and pairs are those of all rows of the dataset. All ranks must call together.
class RiskSets {
 public:
  RiskSets(RowSet rows, Collective& collective);

  // The negative logarithm of the likelihood, for each event.
  double loss(std::span<const double> scores) const;
  void compute_gradients(std::span<const double> scores, std::span<GradientPair> pairs) const;

 private:
  // For each time of an event, the sum of the terms of all ranks' rows that it is the last for.
  std::vector<double> sum_by_last_time(std::span<const double> terms) const;
  // Of each row: its weight times its hazard ratio.
  std::vector<double> risks_of(std::span<const double> scores) const;
  // For each time of an event, the sum of those over its risk set.
  std::vector<double> totals_of(std::span<const double> risks) const;

  RowSet rows_;
  Collective& collective_;
  int term_bits_;                      // that leave room for the sum of all rows
  std::vector<u32> sets_of_row_;       // by rank: how many risk sets it is in
  std::vector<double> event_weights_;  // at each time of an event, in order
};

}  // namespace ramet
