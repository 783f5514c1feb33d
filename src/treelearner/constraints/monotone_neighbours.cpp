#include "treelearner/constraints/monotone_neighbours.h"

#include "common/fingerprint.h"
#include "treelearner/tree_builder.h"

namespace ramet {

u64 NeighbourBounds::hash() const {
  Fingerprint fingerprint;
  fingerprint.add(std::span(&whole, 1));
  for (const auto& [feature, bounds] : steps) {
    fingerprint.add_word(feature);
    fingerprint.add(bounds);
  }
  return fingerprint.value();
}

void MonotoneNeighbours::add_children(std::span<const GrowthNode> nodes, u32 id) {
  const GrowthNode& node = nodes[id];
  const auto feature = static_cast<u32>(node.best.candidate.feature);
  std::vector<u32> words;
  const SplitRule rule = rule_of_split(data_, node.best, words);
  boxes_.resize(nodes.size());
  const auto inherited = boxes_[id].find(feature);
  for (const int side : {0, 1}) {
    BitSet bins(rule.place.bins);
    for (u32 bin = 0; bin < rule.place.bins; ++bin) {
      const bool reaches = inherited == boxes_[id].end() || inherited->second.contains(bin);
      if (reaches && goes_left(rule, words.data(), bin) == (side == 0)) bins.insert(bin);
    }
    (boxes_[node.left_child + side] = boxes_[id])[feature] = std::move(bins);
  }
}

std::vector<u32> MonotoneNeighbours::ordered_bins(u32 feature, const BitSet& bins) const {
  std::vector<u32> items = bins.items();
  std::erase(items, static_cast<u32>(features_[feature].missing_bin));
  return items;
}

int MonotoneNeighbours::relation(const Box& own, const Box& other) const {
  const Box::value_type* apart = nullptr;
  for (const auto& entry : own) {
    const auto theirs = other.find(entry.first);
    if (theirs == other.end() || entry.second.meets(theirs->second)) continue;
    if (apart != nullptr || features_[entry.first].monotone == 0) return 0;
    apart = &entry;
  }
  if (apart == nullptr) return 0;
  const std::vector<u32> ours = ordered_bins(apart->first, apart->second);
  const std::vector<u32> theirs = ordered_bins(apart->first, other.at(apart->first));
  if (ours.empty() || theirs.empty()) return 0;
  return theirs[0] > ours[0] ? features_[apart->first].monotone : -features_[apart->first].monotone;
}

void MonotoneNeighbours::add_steps(u32 feature, const Box& own, const Box& other, int side,
                                   double value, std::vector<double>& steps) const {
  const FeatureTraits& traits = features_[feature];
  // The neighbour touches a left child from threshold `low` on, and a right child below `high`.
  u32 low = 0;
  u32 high = traits.bins;
  if (const auto theirs = other.find(feature); theirs != other.end()) {
    const auto ours = own.find(feature);
    const bool overlaps = ours == own.end() || ours->second.meets(theirs->second);
    const bool has_missing =
        traits.missing_bin != kNoBin && theirs->second.contains(traits.missing_bin);
    if (overlaps && !has_missing) {
      const std::vector<u32> bins = theirs->second.items();
      low = bins.front();
      high = bins.back();
    }
  }
  const auto tighten = [&](size_t child) {
    double& bound = steps[2 * child + (side > 0 ? 1 : 0)];
    bound = side > 0 ? smaller(bound, value) : larger(bound, value);
  };
  for (size_t threshold = low; threshold < traits.bins; ++threshold) tighten(2 * threshold);
  for (size_t threshold = 0; threshold < high; ++threshold) tighten(2 * threshold + 1);
}

NeighbourBounds MonotoneNeighbours::bounds_of(std::span<const GrowthNode> nodes, u32 id) {
  boxes_.resize(nodes.size());
  NeighbourBounds bounds;
  std::vector<std::pair<u32, int>> neighbours;
  for (u32 other = 0; other < nodes.size(); ++other) {
    const GrowthNode& node = nodes[other];
    if (node.tree != nodes[id].tree || !node.is_committed || node.reference >= 0) continue;
    const int side = relation(boxes_[id], boxes_[other]);
    if (side > 0) bounds.whole.highest = smaller(bounds.whole.highest, node.output);
    if (side < 0) bounds.whole.lowest = larger(bounds.whole.lowest, node.output);
    if (side == 0 || !by_threshold_) continue;
    neighbours.emplace_back(other, side);
    for (const auto& entry : boxes_[other]) {
      if (features_[entry.first].style == kByThreshold) bounds.steps.try_emplace(entry.first);
    }
  }
  for (auto& [feature, steps] : bounds.steps) {
    for (u32 i = 0; i < 2 * features_[feature].bins; ++i)
      steps.insert(steps.end(), {kUnbounded.lowest, kUnbounded.highest});
    for (const auto& [other, side] : neighbours)
      add_steps(feature, boxes_[id], boxes_[other], side, nodes[other].output, steps);
  }
  return bounds;
}

}  // namespace ramet
