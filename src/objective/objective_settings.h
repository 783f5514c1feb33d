#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"

namespace ramet {

// The worth of each relevance label.
std::vector<double> label_gains(const Config& config);

// As math/failure_time.h numbers `aft_loss_distribution`.
u32 noise_of(const Config& config);

// The parameters that an objective depends on.
struct ObjectiveSettings {
  explicit ObjectiveSettings(const Config& config);
  bool operator==(const ObjectiveSettings&) const = default;

  std::string name;
  std::optional<size_t> classes;  // if `num_class` is given
  bool fits_square_root;
  double sigmoid;
  std::vector<double> alphas;
  double fair_c;
  double poisson_max_delta_step;
  double tweedie_power;
  u32 noise;
  double noise_scale;
  bool balances_classes;
  double positive_weight;
  u64 random_key;
  std::vector<double> label_gains;
  u32 truncation;
  bool normalizes_lambdas;
};

}  // namespace ramet
