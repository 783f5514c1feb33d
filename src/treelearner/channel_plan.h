#pragma once

#include "math/channels.h"
#include "objective/objective.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Whether a member's trees have vector leaves, and on which gradients they are then grown.
class ChannelPlan {
 public:
  // Throws if the parameters contradict each other. `rows` are those of all ranks.
  ChannelPlan(const Config& config, const Objective& objective, const SplitSettings& settings,
              bool has_costs, size_t rows);

  bool has_vector_leaves() const { return has_vector_leaves_; }
  size_t channels() const { return channels_; }
  // Whether one channel serves the quantiles of one target. A grown tree then needs only their
  // percentiles, since all have the same hessians.
  bool has_quantile_channel() const {
    return are_quantiles_ && has_vector_leaves_ && channels_ == 1;
  }
  // Whether a channel has the hessians of one output, with none missing.
  bool keeps_hessians() const;
  // What each channel is made of in that round.
  std::vector<ChannelTerm> terms(size_t round) const;

 private:
  const Objective& objective_;
  u64 key_;
  bool is_monotone_;
  bool are_quantiles_;  // all outputs, of one target
  bool has_vector_leaves_;
  size_t channels_;
};

}  // namespace ramet
