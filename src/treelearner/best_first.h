#pragma once

#include <span>
#include <vector>

#include "treelearner/growth_node.h"

namespace ramet {

// Limits on expanding leaves before they are known to be the best. A wrong guess wastes a partition
// and a histogram, but never changes the tree.
struct SpeculationLimits {
  // A node that is expanded may turn out to have children that beat the nodes after it. So many of
  // the tree's remaining splits are set aside for each. More means less waste, but more batches.
  double assumed_splits_per_node = 0;
  // The least gain among the splits of the previous tree, or 0. This tree's will be much the same.
  double previous_least_gain = 0;
};

// The committed leaves of one tree that have a split, in the order that sequential growth takes
// them.
class BestFirst {
 public:
  bool empty() const { return heap_.empty(); }
  u32 top() const { return heap_.front().node; }
  void push(u32 id, const GrowthNode& node, u32 leaf);
  void pop();

  // Lists up to `most` nodes that are not expanded yet, but would be among the next `splits` with
  // the gains known so far. The first is top(); the others are only a guess at useful work.
  void list_wanted(std::span<const GrowthNode> nodes, size_t splits, SpeculationLimits limits,
                   size_t most, std::vector<u32>& wanted);

 private:
  struct Entry {
    bool operator<(const Entry& other) const {
      if (rank != other.rank) return rank > other.rank;
      if (gain != other.gain) return gain < other.gain;
      return feature != other.feature ? feature > other.feature : leaf > other.leaf;
    }
    double gain;
    u32 rank;
    i32 feature;
    u32 leaf;
    u32 node;
  };

  struct Step {
    Entry entry;
    bool is_expanded = false;  // and its children are in the forecast, if they are good enough
  };

  void update_forecast(std::span<const GrowthNode> nodes, size_t splits, BestFirst fresh);

  std::vector<Entry> heap_;
  // The next splits in order, committed leaves or not.
  std::vector<Step> forecast_;
};

}  // namespace ramet
