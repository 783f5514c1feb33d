#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "treelearner/feature_screening.h"
#include "treelearner/leaf_sums.h"
#include "treelearner/scoreboard.h"
#include "treelearner/seating.h"

namespace ramet {

// A tree just grown, and the regions that hold each leaf's rows. A region whose entry is not the
// leaf itself has rows of other leaves too.
struct GrownTree {
  RoutedForest routed;
  std::vector<std::vector<RowRegion>> regions_by_leaf;
};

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
  // From the training scores, and with them the residuals if the leaves are percentiles.
  virtual void compute_gradients() = 0;
  virtual void write_gradients(size_t member, FillPiece fill_pairs) = 0;
  // Under vector leaves, once the gradients are complete: makes the channels from them.
  void build_channels();
  // For position biases: the sums of the gradients at each position, over all ranks.
  std::vector<Moments> moments_by_position(size_t member);
  // How many of its rows fall in each magnitude_bucket.
  virtual std::vector<i64> count_magnitudes(size_t member) = 0;
  // Which of its rows each member's next trees see; without a rule, all. Every row still gets its
  // score.
  void sample_rows(std::span<const std::optional<SampleRule>> rules);

  // For each member, one tree for each output, or one for all. Each member's first has that place
  // in its model.
  std::vector<std::vector<Tree>> grow_trees(std::span<const u64> first_indices);
  // Of a tree just grown. They can be asked for until the learner's next step.
  std::unique_ptr<LeafSums> leaf_sums(size_t member, const Tree& tree, size_t output);
  // The same for a tree with vector leaves: LeafSums::sum_outputs over all ranks.
  std::vector<Moments> sum_outputs(size_t member, const Tree& tree);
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
  // `terms` has those of each member in turn. Returns a census like the next, of each output.
  virtual std::vector<GradientCensus> fill_channels(std::span<const ChannelTerm> terms) = 0;
  // Of each member's rows on this rank, for each of its channels.
  virtual std::vector<GradientCensus> take_census() = 0;
  // The next trees see the gradients as these rules, one for each tree, round them.
  virtual void round_gradients(std::span<const RoundingRule> rules) = 0;
  // Fills in the totals of the roots on this rank. Returns how each member should cut up its work.
  virtual std::vector<GrowthPlan> start_trees(std::span<TreeTask> tasks) = 0;
  // Partitions the rows and builds the histograms of the batches, or queues that work.
  virtual void submit(std::span<Batch* const> batches) = 0;
  // Under lazy costs, between those two steps: for each search of a batch and each of the 32 bits
  // in each of the payments' words, how many of its node's rows on this rank lack that bit.
  virtual std::vector<i64> count_unpaid(const Batch& batch, const Payments& payments) = 0;
  // Adds up the histograms of all ranks, and fills in the best split of each search.
  virtual void collect_splits(std::span<Batch* const> batches) = 0;
  // If is_screening(), these take its place. The first also subtracts the siblings.
  virtual void collect_bounds(Batch& batch) = 0;
  virtual std::span<const i64> pack_features(std::span<const FeatureJob> jobs, size_t words) = 0;

  // Fills in the batches' side sums, from the histograms that were just searched.
  virtual void sum_sides(std::span<Batch* const> batches) = 0;
  // Of this rank's rows.
  virtual std::vector<Sums> sum_by_position(size_t member, size_t positions, FixedScale scale) = 0;
  virtual std::unique_ptr<LeafSums> make_leaf_sums(size_t member, size_t output,
                                                   GrownTree tree) = 0;

  const Dataset& data() const { return *data_; }
  size_t outputs() const { return outputs_; }
  size_t channels() const { return channels_; }
  bool has_vector_leaves() const { return trees_ < outputs_; }
  // That a member grows in a round.
  size_t trees() const { return trees_; }
  Collective& collective() const { return collective_; }
  // Whether the current trees are searched through FeatureScreening.
  bool is_screening() const { return is_screening_; }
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
  void charge_lazy_costs(std::span<Batch* const> batches);
  void find_splits(std::span<Batch* const> batches);
  // The one that suits all ranks.
  GrowthPlan agreed(GrowthPlan plan) const;

  std::shared_ptr<const Dataset> data_;
  size_t outputs_;
  size_t channels_;
  size_t trees_;
  Collective& collective_;
  FeatureScreening screening_;
  bool is_screening_ = false;
  std::vector<Sample> samples_;
  std::vector<RoundMember> members_;
  std::vector<TreeTask> tasks_;
  std::vector<FixedScale> output_scales_;  // under vector leaves, of each member in turn
};

}  // namespace ramet
