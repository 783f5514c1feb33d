#pragma once

#include <span>
#include <vector>

#include "treelearner/growth_node.h"

namespace ramet {

// The committed leaves of one tree that have a split, in the order that sequential growth takes
// them.
class BestFirst {
 public:
  bool empty() const { return heap_.empty(); }
  u32 top() const { return heap_.front().node; }
  void push(u32 id, const GrowthNode& node, u32 leaf);
  void pop();

  // Replays growth from a tree of `leaves` leaves with the gains known so far, and lists up to
  // `most` nodes that it would split but that are not expanded yet. Those may have better children,
  // so `caution` further splits are assumed for each.
  void list_wanted(std::span<const GrowthNode> nodes, size_t leaves, size_t most_leaves,
                   double caution, size_t most, std::vector<u32>& wanted) const;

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

  std::vector<Entry> heap_;
};

}  // namespace ramet
