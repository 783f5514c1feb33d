#pragma once

#include "treelearner/cpu/histogram_builder.h"
#include "treelearner/cpu/host_scoreboard.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

class CpuTreeLearner : public SerialTreeLearner {
 public:
  explicit CpuTreeLearner(const LearnerContext& context);

  std::string device_name() const override;
  Scoreboard& training_scores() override { return scores_; }
  std::unique_ptr<Scoreboard> make_scoreboard(const Dataset& data) override;
  void compute_gradients() override;
  void add_grown_trees(std::span<const TreeUpdate> updates) override;

 protected:
  GrowthPlan growth_plan() const override;
  std::vector<GradientCensus> take_census() override;
  void start_trees(std::span<TreeTask> tasks) override;
  void partition_rows(const Batch& batch) override;
  void build_histograms(const Batch& batch) override;
  void find_best_splits(const Batch& batch, std::span<FoundSplit> found) override;

 private:
  std::span<GradientPair> pairs_of(size_t output) {
    return {&pairs_[output * data_.rows], data_.rows};
  }

  const Dataset& data_;
  size_t outputs_;
  HostScoreboard scores_;
  HostBuffer<GradientPair> pairs_;
  RowOrder order_;
  HostHistograms histograms_;
  HistogramBuilder builder_;
};

}  // namespace ramet
