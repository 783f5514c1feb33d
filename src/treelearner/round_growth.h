// Grows the trees of one round, exactly as splitting the best leaf again and again would, but in
// few batches. Each batch expands all the nodes that best-first order would reach with the gains
// known so far. A split is committed only when it truly is the best one left, and the others are
// dropped.
#pragma once

#include <span>
#include <vector>

#include "treelearner/best_first.h"
#include "treelearner/histogram_slots.h"
#include "treelearner/split_policy.h"
#include "treelearner/tree_builder.h"

namespace ramet {

// How a learner likes its work cut up. None of it changes the trees.
struct GrowthPlan {
  size_t batch_width = 1;
  size_t histogram_slots = 2;
  // See Thrift. More means less wasted work, but more batches.
  double caution = 0;
};

// The rows of a node all reach `entry`, a node or leaf of the finished tree.
struct RowRegion {
  u32 tree;
  u32 node;
  i32 entry;
};

class RoundGrowth {
 public:
  RoundGrowth(const Config& config, const Dataset& data, const SplitSettings& settings,
              SplitPolicy& policy, const GrowthPlan& plan, std::span<const TreeTask> tasks);

  // Returns false when the trees are finished.
  bool plan_batch(Batch& batch);
  // One for each search of the batch.
  void record(const Batch& batch, std::span<FoundSplit> found);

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
  bool has_childless_split(const GrowthNode& node) const;
  // Whether it is expanded only once it is the best leaf, in a batch with no other of its tree.
  bool goes_alone(const GrowthNode& node) const;
  void commit_top(GrowingTree& tree);
  void commit(GrowingTree& tree);
  void record_search(u32 id, const LeafSearch& leaf, SearchLists lists, FoundSplit found);
  void add_children(u32 id);
  // These return false if the histogram slots run out.
  bool plan_tree(GrowingTree& tree, size_t& room, Batch& batch);
  bool plan_expansion(u32 id, Batch& batch);
  void plan_histogram(u32 id, i32 partition, Batch& batch);
  void plan_search(u32 id, i32 sibling_slot, Batch& batch);

  const Config& config_;
  const Dataset& data_;
  const SplitRules& rules_;
  SplitPolicy& policy_;
  GrowthPlan plan_;
  std::span<const TreeTask> tasks_;
  HistogramSlots slots_;
  std::vector<GrowthNode> nodes_;
  std::vector<GrowingTree> trees_;
  std::vector<u32> searched_;  // the node of each search in the batch
  std::vector<u32> helpers_;   // nodes that the batch builds only to subtract them
  std::vector<u32> wanted_;
};

}  // namespace ramet
