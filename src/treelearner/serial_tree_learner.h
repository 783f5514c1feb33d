#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/phase_times.h"
#include "math/row_sampling.h"
#include "objective/objective.h"
#include "treelearner/fixed_scale.h"
#include "treelearner/round_growth.h"
#include "treelearner/scoreboard.h"

namespace ramet {

// What a learner works on. All of it must outlive the learner.
struct LearnerContext {
  const Config& config;
  const Dataset& data;
  const Objective& objective;
  Collective& collective;
  PhaseTimes& times;
};

// For each leaf, its rows in no particular order.
using LeafRows = std::vector<std::vector<u32>>;

// Grows trees. This class alone decides what they look like; a subclass only carries out the steps
// on its device, in integers or with the formulas of src/math, and so cannot change them.
class SerialTreeLearner {
 public:
  explicit SerialTreeLearner(const LearnerContext& context);
  virtual ~SerialTreeLearner() = default;

  // For the log.
  virtual std::string device_name() const = 0;

  virtual Scoreboard& training_scores() = 0;
  // For another dataset with the same binning. It must not outlive the learner.
  virtual std::unique_ptr<Scoreboard> make_scoreboard(const Dataset& data) = 0;

  // From the training scores.
  virtual void compute_gradients(size_t round) = 0;
  // All rows of the first output, then of the second, and so on.
  virtual void write_gradients(std::span<const GradientPair> pairs) = 0;
  virtual void read_gradients(std::span<GradientPair> pairs) = 0;
  // How many rows fall in each magnitude_bucket.
  virtual std::vector<i64> count_magnitudes() = 0;
  // Trees see only these rows from now on. All rows still get their scores.
  virtual void sample_rows(const SampleRule& rule) = 0;

  // One tree for each output, with values that are not yet shrunk. `first_index` is the first
  // tree's place in the model.
  std::vector<Tree> grow_trees(u64 first_index);
  // Of a tree just grown.
  LeafRows rows_by_leaf(const Tree& tree, size_t output);
  // For each tree that joins the model.
  void account_for(const Tree& tree) { policy_.account_for(tree); }
  // Adds the trees just grown, whose values may have been changed since, to the training scores.
  virtual void add_grown_trees(std::span<const TreeUpdate> updates) {
    training_scores().add_trees(updates);
  }

 protected:
  // What the parameters ask for, where they ask; else the given preferences.
  GrowthPlan make_plan(size_t histogram_bytes, size_t most_slots, double caution) const;
  virtual GrowthPlan growth_plan() const = 0;

  // One for each output, of this rank's rows.
  virtual std::vector<GradientCensus> take_census() = 0;
  // The next trees see the gradients as these rules, one for each output, round them.
  virtual void round_gradients(std::span<const RoundingRule> rules) = 0;
  // Of a node that has not been partitioned.
  virtual std::vector<u32> read_rows(size_t node) = 0;
  // Makes each tree's rows its root, and fills in their totals on this rank.
  virtual void start_trees(std::span<TreeTask> tasks) = 0;

  // The steps of a batch, in this order. All but the last may only queue their work.
  virtual void partition_rows(const Batch& batch) = 0;
  virtual void build_histograms(const Batch& batch) = 0;
  virtual void find_best_splits(const Batch& batch, std::span<FoundSplit> found) = 0;

  const LearnerContext& context() const { return context_; }
  const SplitSettings& split_settings() const { return settings_; }
  std::span<const TreeTask> tasks() const { return tasks_; }
  std::span<const RowRegion> grown_regions() const { return regions_; }

 private:
  void prepare_tasks(u64 first_index);
  // The one that suits all ranks.
  GrowthPlan agreed_plan() const;

  LearnerContext context_;
  SplitSettings settings_;
  SplitPolicy policy_;
  std::vector<TreeTask> tasks_;
  std::vector<double> cutoffs_;  // of each output's last tree
  std::vector<RowRegion> regions_;
  Batch batch_;
};

}  // namespace ramet
