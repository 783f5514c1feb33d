#pragma once

#include <span>
#include <vector>

#include "config/config.h"

namespace ramet {

// DART: the earlier rounds that one round trains without, and how all are then rescaled.
struct Dropout {
  std::vector<size_t> rounds;
  double learning_rate = 0;  // of the new trees
  double kept = 1;           // factor on the dropped ones
};

// What the dropouts so far have made of each round.
struct DartWeights {
  void add_round(const Dropout& dropout);

  std::vector<double> factors;  // on its trees as they were grown
  std::vector<double> weights;  // its learning rate, times that factor
};

class DropoutPlanner {
 public:
  explicit DropoutPlanner(const Config& config);

  bool may_drop() const { return is_dart_; }
  // Drops nothing unless `boosting=dart`.
  Dropout plan(size_t round, std::span<const double> weights) const;

 private:
  bool is_dart_;
  double learning_rate_;
  u64 key_;
  double skip_chance_;
  double drop_rate_;
  size_t most_dropped_;
  bool is_uniform_;
  bool scales_as_xgboost_;
};

}  // namespace ramet
