#pragma once

#include "config/config.h"

namespace ramet {

// The parameters of growing a tree, other than those of the search for one split.
struct GrowthSettings {
  explicit GrowthSettings(const Config& config)
      : most_leaves(config.num_leaves),
        most_depth(config.max_depth > 0 ? config.max_depth : UINT32_MAX),
        parallel_trees(config.num_parallel_tree),
        gradient_levels(config.use_quantized_grad ? config.num_grad_quant_bins : 0),
        rounds_at_random(config.stochastic_rounding),
        rounding_key(config.random_key(RandomStream::kRounding, 0)),
        least_gain(config.min_gain_to_split),
        most_batch_leaves(config.max_batch_leaves > 0 ? config.max_batch_leaves : SIZE_MAX),
        histogram_pool_mb(config.histogram_pool_size),
        feature_screening(config.feature_screening) {}

  size_t most_leaves;
  u32 most_depth;
  size_t parallel_trees;
  int gradient_levels;  // 0 unless gradients are quantised
  bool rounds_at_random;
  u64 rounding_key;
  double least_gain;

  // These cannot change a tree.
  size_t most_batch_leaves;
  double histogram_pool_mb;
  std::string feature_screening;
};

}  // namespace ramet
