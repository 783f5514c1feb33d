#pragma once

#include <memory>
#include <optional>

#include "treelearner/cpu/host_scoreboard.h"
#include "treelearner/opencl/device_gradients.h"
#include "treelearner/opencl/device_histograms.h"
#include "treelearner/opencl/device_scoreboard.h"
#include "treelearner/opencl/device_split_search.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Uploads the bins once, and keeps scores, gradients, row order and histograms on the device. A
// batch costs one write, a few launches and one read. The host takes over the steps that need fp64
// if the device has none.
class OpenCLTreeLearner : public SerialTreeLearner {
 public:
  explicit OpenCLTreeLearner(const LearnerContext& context);

  std::string device_name() const override;
  Scoreboard& training_scores() override;
  std::unique_ptr<Scoreboard> make_scoreboard(const Dataset& data) override;
  void compute_gradients(size_t round) override;
  void write_gradients(std::span<const GradientPair> pairs) override { gradients_.write(pairs); }
  void read_gradients(std::span<GradientPair> pairs) override {
    gradients_.pairs().read(std::as_writable_bytes(pairs));
  }
  std::vector<i64> count_magnitudes() override { return gradients_.count_magnitudes(); }
  void sample_rows(const SampleRule& rule) override {
    order_.sample(rule, context().data.first_row, gradients_.pairs(), mail_);
  }

  void add_grown_trees(std::span<const TreeUpdate> updates) override;

 protected:
  GrowthPlan growth_plan() const override { return plan_; }
  std::vector<GradientCensus> take_census() override { return gradients_.take_census(); }
  void round_gradients(std::span<const RoundingRule> rules) override { gradients_.round(rules); }
  std::vector<u32> read_rows(size_t node) override { return order_.read_rows(node); }
  void start_trees(std::span<TreeTask> tasks) override;
  void partition_rows(const Batch& batch) override;
  void build_histograms(const Batch& batch) override;
  void find_best_splits(const Batch& batch, std::span<FoundSplit> found) override;

 private:
  bool is_host_step(std::string_view step) const;
  size_t working_bytes() const;
  std::shared_ptr<const RowBlocks> upload(const Dataset& data, const BinStorage& storage,
                                          bool for_training);
  GrowthPlan choose_plan() const;
  size_t device_slots() const;

  ocl::Queue queue_;
  size_t outputs_;
  bool host_gradients_;
  bool host_splits_;
  HistogramShape shape_;
  GrowthPlan plan_;
  std::shared_ptr<const RowBlocks> blocks_;
  DeviceGradients gradients_;
  DeviceRowOrder order_;
  DeviceHistograms histograms_;
  ocl::Mailbox mail_;
  u32 words_at_ = 0;
  TaskList clears_;
  u32 replies_at_ = 0;

  // One of each pair is in use.
  std::optional<DeviceScoreboard> device_scores_;
  std::optional<HostScoreboard> host_scores_;
  std::optional<DeviceSplitSearch> device_search_;
  std::optional<HostHistograms> host_search_;
  HostBuffer<GradientPair> host_pairs_;
};

}  // namespace ramet
