#pragma once

#include "treelearner/growth_node.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Finds the splits of one tree that has several channels of gradients, with a learner's search of
// one channel at a time. Each channel puts its best split forward, and the one wins that gains most
// in all channels together.
//
// RoundGrowth plans and records its batches as if there were only the first channel. Its slot s
// stands for the learner's slots s * channels and on.
class ChannelSearch {
 public:
  ChannelSearch(const Dataset& data, const SplitSettings& settings, double least_gain,
                std::span<const TreeTask> channels);

  // A batch goes through these in order. `own` is RoundGrowth's, and `wide` the learner's.
  void widen(const Batch& own, Batch& wide);
  void list_sides(Batch& wide) const;
  void choose_splits(const Batch& wide, Batch& own);

 private:
  using ChannelSums = std::vector<Sums>;

  LeafSearch search_of_channel(LeafSearch leaf, u32 node, u32 channel) const;
  double gain_of(const SplitCandidate& split, const LeafSearch& leaf, const ChannelSums& totals,
                 const ChannelSums& lefts) const;

  const Dataset& data_;
  const SplitSettings& settings_;
  double least_gain_;
  std::span<const TreeTask> channels_;
  // Of each node: its rows, and those that its best split sends left.
  std::vector<ChannelSums> totals_;
  std::vector<ChannelSums> lefts_;
};

}  // namespace ramet
