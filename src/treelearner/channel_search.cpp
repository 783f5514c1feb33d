#include "treelearner/channel_search.h"

#include "treelearner/tree_builder.h"

namespace ramet {

ChannelSearch::ChannelSearch(const Dataset& data, const SplitSettings& settings, double least_gain,
                             std::span<const TreeTask> channels)
    : data_(data), settings_(settings), least_gain_(least_gain), channels_(channels), totals_(1) {
  for (const TreeTask& channel : channels) totals_[0].push_back(channel.total);
}

// Bounds on the outputs are the first channel's alone, so the finished tree is held to monotone
// constraints instead.
LeafSearch ChannelSearch::search_of_channel(LeafSearch leaf, u32 node, u32 channel) const {
  const SplitRules& rules = settings_.rules;
  leaf.tree = channel;
  leaf.total = totals_[node][channel];
  leaf.unit = channels_[channel].unit;
  leaf.least_hessian = channels_[channel].least_hessian;
  const Moments moments = moments_of(leaf.total, leaf.unit);
  leaf.output = newton_output(moments, &rules, rules.lambda_l2);
  leaf.gain_floor = unsplit_gain(moments, &rules, leaf.output);
  leaf.bounds = kUnbounded;
  leaf.step_bounds = kNone;
  return leaf;
}

void ChannelSearch::widen(const Batch& own, Batch& wide) {
  const u32 width = channels_.size();
  wide.clear();
  wide.partitions = own.partitions;
  wide.words = own.words;
  wide.nodes = own.nodes;
  totals_.resize(own.nodes);
  lefts_.resize(own.nodes);
  for (const PartitionJob& job : own.partitions) {
    totals_[job.left_child] = lefts_[job.node];
    for (u32 channel = 0; channel < width; ++channel)
      totals_[job.left_child + 1].push_back(
          subtract_sums(totals_[job.node][channel], lefts_[job.node][channel]));
  }
  for (const HistogramJob& job : own.histograms) {
    for (u32 channel = 0; channel < width; ++channel)
      wide.histograms.push_back(
          {channel, job.node, job.slot * width + channel, job.rows, job.partition});
  }
  for (size_t i = 0; i < own.searches.size(); ++i) {
    const auto& [slot, sibling, leaf] = own.searches[i];
    for (u32 channel = 0; channel < width; ++channel) {
      wide.searches.push_back(
          {slot * width + channel,
           sibling == kNone ? kNone : static_cast<i32>(sibling * width + channel),
           search_of_channel(leaf, own.searched_nodes[i], channel)});
      wide.searched_nodes.push_back(own.searched_nodes[i]);
    }
  }
  wide.found.assign(wide.searches.size(), {});
}

void ChannelSearch::list_sides(Batch& wide) const {
  const size_t width = channels_.size();
  for (size_t i = 0; i < wide.found.size(); ++i) {
    const i32 feature = wide.found[i].candidate.feature;
    if (feature == kNone) continue;
    const SplitRule rule = rule_of_split(data_, wide.found[i], wide.words);
    const i32 implied_bin = rule.place.implied_bin;
    const bool is_left = implied_bin == kNoBin || !goes_left(rule, wide.words.data(), implied_bin);
    for (u32 channel = 0; channel < width; ++channel)
      wide.sides.push_back({channel, wide.searches[i - i % width + channel].slot,
                            static_cast<u32>(feature), rule, is_left});
  }
}

double ChannelSearch::gain_of(const SplitCandidate& split, const LeafSearch& leaf,
                              const ChannelSums& totals, const ChannelSums& lefts) const {
  const SplitRules& rules = settings_.rules;
  const FeatureTraits& feature = settings_.features[split.feature];
  const double l2 = l2_for(&rules, split.kind);
  double gain = 0;
  for (size_t channel = 0; channel < channels_.size(); ++channel) {
    const TreeTask& task = channels_[channel];
    const Sums rights = subtract_sums(totals[channel], lefts[channel]);
    if (std::min(lefts[channel].hessian, rights.hessian) < task.least_hessian) continue;
    const Moments left = moments_of(lefts[channel], task.unit);
    const Moments right = moments_of(rights, task.unit);
    const double rise = newton_output(right, &rules, l2) - newton_output(left, &rules, l2);
    if (rise * feature.monotone < 0) continue;
    const double own =
        best_gain(left, rules.lambda_l1, l2) + best_gain(right, rules.lambda_l1, l2) -
        best_gain(moments_of(totals[channel], task.unit), rules.lambda_l1, rules.lambda_l2);
    gain += larger(own, 0);
  }
  if (leaf.forced_threshold != kNone) return gain;
  return (gain - least_gain_) * feature.gain_factor *
         (feature.monotone != 0 ? leaf.monotone_factor : 1);
}

void ChannelSearch::choose_splits(const Batch& wide, Batch& own) {
  const size_t width = channels_.size();
  size_t side = 0;
  for (size_t i = 0; i < wide.found.size(); ++i) {
    FoundSplit split = wide.found[i];
    if (split.candidate.feature == kNone) continue;
    const u32 node = wide.searched_nodes[i];
    ChannelSums lefts(width);
    for (size_t channel = 0; channel < width; ++channel, ++side) {
      const Sums sums = wide.side_sums[side];
      lefts[channel] =
          wide.sides[side].is_left ? sums : subtract_sums(totals_[node][channel], sums);
    }
    split.candidate.gain = gain_of(split.candidate, wide.searches[i].leaf, totals_[node], lefts);
    split.candidate.left = lefts[0];
    FoundSplit& best = own.found[i / width];
    if (split.candidate.gain <= best.candidate.gain) continue;
    best = std::move(split);
    lefts_[node] = std::move(lefts);
  }
}

}  // namespace ramet
