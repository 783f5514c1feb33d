// What SerialTreeLearner asks of a device. A *node* is a set of rows of one of the trees that a
// member is growing; node t is the root of its tree t. A *slot* holds one histogram. Each member
// numbers its own trees, nodes and slots from 0.
#pragma once

#include <vector>

#include "math/split_scan.h"
#include "treelearner/constraints/bit_set.h"

namespace ramet {

// Shares a node's rows out to nodes `left_child` and `left_child + 1`, in any order.
struct PartitionJob {
  u32 tree;
  u32 node;
  u32 left_child;
  SplitRule rule;
};

struct HistogramJob {
  u32 tree;
  u32 node;
  u32 slot;
  i64 rows;       // over all ranks
  i32 partition;  // the job of this batch that makes the node, or kNone
};

struct FoundSplit {
  SplitCandidate candidate = no_split();
  std::vector<u16> sorted_bins;  // those that go left, if the split lists sorted categories
};

// Sums the bins of a histogram that are on one side of a split. None of them is an implied bin.
struct SideJob {
  u32 tree;
  u32 slot;
  u32 feature;
  SplitRule rule;
  bool is_left;
};

// The work that one member needs done before it can decide on more.
struct Batch {
  SearchLists lists() const { return {words.data(), numbers.data()}; }
  void clear() {
    partitions.clear();
    histograms.clear();
    searches.clear();
    searched_nodes.clear();
    sides.clear();
    own_totals.clear();
    words.clear();
    numbers.clear();
  }

  std::vector<PartitionJob> partitions;
  std::vector<HistogramJob> histograms;
  std::vector<SearchJob> searches;
  std::vector<u32> searched_nodes;  // one for each search
  // What the jobs' bitsets and lists point into.
  std::vector<u32> words;
  std::vector<double> numbers;
  size_t nodes = 0;               // every node number so far is below this
  std::vector<FoundSplit> found;  // the learner's answer to each search

  // Under vector leaves, these follow from the splits that were found.
  std::vector<SideJob> sides;
  std::vector<Sums> side_sums;  // the learner's answer to each

  // Under FeatureScreening: this rank's part of each search's total, and the learner's answer,
  // which is the highest bin_bound() of each feature in each search.
  std::vector<Sums> own_totals;
  std::vector<float> bounds;

  // Where the member's numbers start among those of all members of the round.
  u32 member = 0;
  u32 first_tree = 0;
  u32 first_slot = 0;
};

// One of the trees of a round. Under vector leaves there is one for each channel, though they all
// make one tree; the first has its rows.
struct TreeTask {
  u32 channel = 0;  // whose gradients it fits: an output's, unless the leaves are vectors
  u64 index = 0;    // in the model
  FixedScale scale{};
  FixedUnit unit{};
  i64 least_hessian = 0;    // of a leaf
  double largest_step = 0;  // no row's gradient or hessian is larger, in fixed point
  Sums total{};
  double previous_least_gain = 0;  // see SpeculationLimits
  // Each has no words if it has all features.
  BitSet sampled_features{};
  BitSet features{};  // that its histograms must hold
};

}  // namespace ramet
