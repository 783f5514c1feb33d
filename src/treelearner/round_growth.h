// Grows one member's trees of a round, exactly as splitting the best leaf again and again would,
// but in few batches. Each batch expands all the nodes that best-first order would reach with the
// gains known so far. A split is committed only when it truly is the best one left, and the others
// are dropped.
#pragma once

#include <span>
#include <vector>

#include "treelearner/best_first.h"
#include "treelearner/growth_settings.h"
#include "treelearner/histogram_slots.h"
#include "treelearner/split_policy.h"
#include "treelearner/tree_builder.h"

namespace ramet {

// How a learner likes its work cut up. None of it changes the trees.
struct GrowthPlan {
  size_t batch_width = 1;  // the most leaves that a batch splits
  size_t histogram_slots = 2;
  double assumed_splits_per_node = 0;  // see SpeculationLimits
};

// The rows of a node all reach `entry`, a node or leaf of the finished tree.
struct RowRegion {
  u32 tree;
  u32 node;
  i32 entry;
};

class RoundGrowth {
 public:
  RoundGrowth(const GrowthSettings& limits, const Dataset& data, const SplitSettings& settings,
              SplitPolicy& policy, const GrowthPlan& plan, std::span<const TreeTask> tasks);

  // Returns false when the trees are finished.
  bool plan_batch(Batch& batch);
  // Takes the splits that the learner has found.
  void record(Batch& batch);

  std::span<const GrowthNode> nodes() const { return nodes_; }

  std::vector<Tree> finish();
  // They cover the rows of each root once.
  std::vector<RowRegion> regions() const;

 private:
  struct GrowingTree {
    TreeBuilder builder;
    BestFirst open;
    std::vector<u32> unsearched;  // committed leaves that wait for a search
  };

  bool is_finished(const GrowingTree& tree) const;
  bool may_split(u32 depth, i64 rows) const;
  // Whether neither child of its best split could be split again, so that it needs no more work.
  bool has_final_split(const GrowthNode& node) const;
  // Whether it is expanded only once it is the best leaf, in a batch with no other of its tree.
  bool forbids_speculation(const GrowthNode& node) const;
  void commit_top(GrowingTree& tree);
  void commit(GrowingTree& tree);
  void record_search(u32 id, const LeafSearch& leaf, SearchLists lists, FoundSplit found);
  void add_children(u32 id);
  // These return false if the histogram slots run out.
  bool plan_tree(GrowingTree& tree, size_t& room, Batch& batch);
  bool plan_expansion(u32 id, Batch& batch);
  void plan_histogram(u32 id, i32 partition, Batch& batch);
  void plan_search(u32 id, i32 sibling_slot, Batch& batch);

  const GrowthSettings& limits_;
  const Dataset& data_;
  const SplitRules& rules_;
  SplitPolicy& policy_;
  GrowthPlan plan_;
  std::span<const TreeTask> tasks_;
  HistogramSlots slots_;
  std::vector<GrowthNode> nodes_;
  std::vector<GrowingTree> trees_;
  std::vector<u32> subtrahends_;  // nodes that the batch builds only to subtract them
  std::vector<u32> wanted_;
};

}  // namespace ramet
