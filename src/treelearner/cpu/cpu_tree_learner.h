#pragma once

#include <deque>

#include "treelearner/cpu/histogram_builder.h"
#include "treelearner/cpu/host_paid_rows.h"
#include "treelearner/cpu/host_scoreboard.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// It seats one member.
class CpuTreeLearner : public SerialTreeLearner {
 public:
  explicit CpuTreeLearner(const LearnerContext& context);

  // Roughly, besides the datasets.
  static size_t needed_bytes(const SeatRequest& request);

  std::string device_name() const override;
  Scoreboard& scores(size_t /*seat*/, size_t board) override { return boards_[board]; }
  void compute_gradients() override;
  void write_gradients(size_t /*member*/, FillPiece fill_pairs) override {
    fill_pairs(0, std::as_writable_bytes(std::span(pairs_)));
  }
  std::vector<i64> count_magnitudes(size_t member) override;
  void add_grown_trees(std::span<const std::vector<TreeUpdate>> updates) override;

 protected:
  void change_samples(std::span<const SampleChange> changes) override;
  std::vector<GradientCensus> fill_channels(std::span<const ChannelTerm> terms) override;
  std::vector<GradientCensus> take_census() override;
  void round_gradients(std::span<const RoundingRule> rules) override;
  std::vector<GrowthPlan> start_trees(std::span<TreeTask> tasks) override;
  void submit(std::span<Batch* const> batches) override;
  std::vector<i64> count_unpaid(const Batch& batch, const Payments& payments) override {
    return paid_rows_.count_unpaid(payments, data(), batch, order_);
  }
  void collect_splits(std::span<Batch* const> batches) override;
  void collect_bounds(Batch& batch) override {
    histograms_.bound_gains(batch, collective().ranks());
  }
  std::span<const i64> pack_features(std::span<const FeatureJob> jobs, size_t words) override {
    return histograms_.pack_features(jobs, words);
  }
  void sum_sides(std::span<Batch* const> batches) override { histograms_.sum_sides(*batches[0]); }
  std::vector<Sums> sum_by_position(size_t member, size_t positions, FixedScale scale) override;
  std::unique_ptr<LeafSums> make_leaf_sums(size_t member, size_t output, GrownTree tree) override;

 private:
  const TreeGrower& grower() const { return *members()[0].grower; }
  GrowthPlan growth_plan() const;
  const HostBuffer<GradientPair>& channel_pairs() const {
    return has_vector_leaves() ? mixed_pairs_ : pairs_;
  }
  // As trees see them.
  const GradientPair* pairs_of(size_t channel) const {
    return (grower().settings().gradient_levels > 0 ? rounded_pairs_ : channel_pairs()).data() +
           channel * data().rows;
  }
  std::vector<GradientCensus> census_of(std::span<const GradientPair> pairs, size_t lists) const;

  RowSet rows_;
  std::deque<HostScoreboard> boards_;
  HostBuffer<GradientPair> pairs_;        // of the outputs
  HostBuffer<GradientPair> mixed_pairs_;  // of the channels, under vector leaves
  HostBuffer<GradientPair> rounded_pairs_;
  std::vector<Residual> residuals_;
  HostPaidRows paid_rows_;
  std::vector<std::vector<bool>> columns_;  // that each tree needs
  RowOrder order_;
  HostHistograms histograms_;
  HistogramBuilder builder_;
};

}  // namespace ramet
