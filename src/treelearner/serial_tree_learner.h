#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "treelearner/scoreboard.h"
#include "treelearner/seating.h"

namespace ramet {

// For each leaf, its rows in no particular order.
using LeafRows = std::vector<std::vector<u32>>;

// A member during a round.
struct RoundMember {
  TreeGrower* grower;
  size_t seat;
  size_t round;
};

// Grows the trees of the members that are seated on it. What a tree looks like is decided here and
// in TreeGrower. A subclass only carries out the steps on its device, in integers or with the
// formulas of src/math, and so cannot change a tree.
//
// `member` is always a place among the members of the current round. Gradients and scores cover all
// rows of the dataset, whichever a member trains on: all rows of the first output, then of the
// second, and so on.
class SerialTreeLearner {
 public:
  explicit SerialTreeLearner(const LearnerContext& context);
  virtual ~SerialTreeLearner() = default;

  // For the log.
  virtual std::string device_name() const = 0;
  // Board 0 has a seat's training scores. Those of its request's other data follow.
  virtual Scoreboard& scores(size_t seat, size_t board) = 0;
  size_t workspaces() const { return samples_.size(); }

  // For at most workspaces() members, of one kernel variant.
  void start_round(std::vector<RoundMember> members);
  // From the training scores.
  virtual void compute_gradients() = 0;
  virtual void write_gradients(size_t member, std::span<const GradientPair> pairs) = 0;
  virtual void read_gradients(size_t member, std::span<GradientPair> pairs) = 0;
  // How many of its rows fall in each magnitude_bucket.
  virtual std::vector<i64> count_magnitudes(size_t member) = 0;
  // Which of its rows each member's next trees see; without a rule, all. Every row still gets its
  // score.
  void sample_rows(std::span<const std::optional<SampleRule>> rules);

  // For each member, one tree for each output. Each member's first has that place in its model.
  std::vector<std::vector<Tree>> grow_trees(std::span<const u64> first_indices);
  // Of a tree just grown.
  LeafRows rows_by_leaf(size_t member, const Tree& tree, size_t output);
  // Adds each member's trees just grown, whose values may have been changed since, to its training
  // scores. A member may have none to add.
  virtual void add_grown_trees(std::span<const std::vector<TreeUpdate>> updates) = 0;

 protected:
  struct SampleChange {
    size_t member;
    std::optional<SampleRule> rule;
  };

  // Makes these the rows of the members' roots.
  virtual void change_samples(std::span<const SampleChange> changes) = 0;
  // Of each member's rows on this rank, for each of its outputs.
  virtual std::vector<GradientCensus> take_census() = 0;
  // The next trees see the gradients as these rules, one for each tree, round them.
  virtual void round_gradients(std::span<const RoundingRule> rules) = 0;
  // Fills in the totals of the roots on this rank. Returns how each member should cut up its work.
  virtual std::vector<GrowthPlan> start_trees(std::span<TreeTask> tasks) = 0;
  // Of a node that has not been partitioned.
  virtual std::vector<u32> read_rows(size_t member, size_t node) = 0;
  // Partitions the rows and builds the histograms of the batches, or queues that work.
  virtual void submit(std::span<Batch* const> batches) = 0;
  // Fills in the best split of each of their searches.
  virtual void collect_splits(std::span<Batch* const> batches) = 0;

  const Dataset& data() const { return *data_; }
  size_t outputs() const { return outputs_; }
  Collective& collective() const { return collective_; }
  std::span<const RoundMember> members() const { return members_; }
  // Of all members, one after another.
  std::span<const TreeTask> tasks() const { return tasks_; }

 private:
  // The rows that a workspace holds.
  struct Sample {
    std::optional<size_t> seat;
    std::optional<SampleRule> rule;
  };

  void prepare_trees(std::span<const u64> first_indices);
  // The one that suits all ranks.
  GrowthPlan agreed(GrowthPlan plan) const;

  std::shared_ptr<const Dataset> data_;
  size_t outputs_;
  Collective& collective_;
  std::vector<Sample> samples_;
  std::vector<RoundMember> members_;
  std::vector<TreeTask> tasks_;
};

}  // namespace ramet
