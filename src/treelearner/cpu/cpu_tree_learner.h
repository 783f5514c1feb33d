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
  void compute_gradients(size_t round) override;
  void write_gradients(std::span<const GradientPair> pairs) override {
    std::ranges::copy(pairs, pairs_.begin());
  }
  void read_gradients(std::span<GradientPair> pairs) override {
    std::ranges::copy(pairs_, pairs.begin());
  }
  std::vector<i64> count_magnitudes() override;
  void sample_rows(const SampleRule& rule) override;
  void add_grown_trees(std::span<const TreeUpdate> updates) override;

 protected:
  GrowthPlan growth_plan() const override;
  std::vector<GradientCensus> take_census() override;
  void round_gradients(std::span<const RoundingRule> rules) override;
  std::vector<u32> read_rows(size_t node) override;
  void start_trees(std::span<TreeTask> tasks) override;
  void partition_rows(const Batch& batch) override;
  void build_histograms(const Batch& batch) override;
  void find_best_splits(const Batch& batch, std::span<FoundSplit> found) override;

 private:
  // As trees see them.
  std::span<GradientPair> pairs_of(size_t output) {
    return {&(rounded_pairs_.empty() ? pairs_ : rounded_pairs_)[output * data_.rows], data_.rows};
  }

  const Dataset& data_;
  size_t outputs_;
  HostScoreboard scores_;
  HostBuffer<GradientPair> pairs_;
  HostBuffer<GradientPair> rounded_pairs_;
  std::vector<std::vector<bool>> columns_;  // that each tree needs
  RowOrder order_;
  HostHistograms histograms_;
  HistogramBuilder builder_;
};

}  // namespace ramet
