#pragma once

#include "booster_handle.h"

namespace ramet::compat {

// The arguments that every prediction takes, in LightGBM's order.
struct PredictionRequest {
  enum Kind { kNormal, kRawScore, kLeafIndex, kContributions };

  int kind;
  int first_round;
  int rounds;
  const char* parameters;
};

// The booster keeps the last one, for as long as its model stays the same.
std::shared_ptr<const KeptPredictor> predictor_for(BoosterHandle* handle,
                                                   const PredictionRequest& request);

void check_columns(const KeptPredictor& predictor, size_t columns);

// Any number of threads may be in it at once.
void predict(const KeptPredictor& predictor, Table table, int64_t* count, double* results);

}  // namespace ramet::compat
