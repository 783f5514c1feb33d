#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>

#include "treelearner/opencl/device_gradients.h"
#include "treelearner/opencl/device_histograms.h"
#include "treelearner/opencl/device_paid_rows.h"
#include "treelearner/opencl/device_seating.h"
#include "treelearner/opencl/device_split_search.h"
#include "treelearner/opencl/histogram_exchange.h"
#include "treelearner/opencl/seat_scores.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Keeps scores, gradients, row order and histograms on the device. The batches of all members of a
// round cost one write, a few launches and one read together. With several ranks or lazy feature
// costs, the search waits for their sums, and so takes a second round trip.
class OpenCLTreeLearner : public SerialTreeLearner {
 public:
  explicit OpenCLTreeLearner(const LearnerContext& context);

  std::string device_name() const override;
  Scoreboard& scores(size_t seat, size_t board) override { return scores_.board(seat, board); }
  void compute_gradients() override { gradients_.compute(members(), scores_.training()); }
  void write_gradients(size_t member, FillPiece fill_pairs) override {
    gradients_.all_output_pairs(*members()[member].grower)
        .write_pieces(member * outputs(), outputs(), fill_pairs);
  }
  std::vector<i64> count_magnitudes(size_t member) override {
    return gradients_.count_magnitudes(member, members()[member].grower->rows());
  }
  void add_grown_trees(std::span<const std::vector<TreeUpdate>> updates) override {
    scores_.add_grown_trees(members(), updates, workspaces());
  }

 protected:
  void change_samples(std::span<const SampleChange> changes) override;
  std::vector<GradientCensus> fill_channels(std::span<const ChannelTerm> terms) override {
    return gradients_.fill_channels(members(), terms);
  }
  std::vector<GradientCensus> take_census() override { return gradients_.take_census(members()); }
  void round_gradients(std::span<const RoundingRule> rules) override {
    gradients_.round(members(), rules);
  }
  std::vector<GrowthPlan> start_trees(std::span<TreeTask> tasks) override;
  void submit(std::span<Batch* const> batches) override;
  std::vector<i64> count_unpaid(const Batch& batch, const Payments& payments) override;
  void collect_splits(std::span<Batch* const> batches) override;
  void collect_bounds(Batch& batch) override { collect_splits(std::array{&batch}); }
  std::span<const i64> pack_features(std::span<const FeatureJob> jobs, size_t words) override {
    return exchange_.pack_features(jobs, words, variant_->histograms, pool_,
                                   variant_->shape.entries);
  }
  void sum_sides(std::span<Batch* const> batches) override {
    variant_->search.sum_sides(batches, variant_->histograms, pool_, side_mail_);
  }
  std::vector<Sums> sum_by_position(size_t member, size_t /*positions*/,
                                    FixedScale scale) override {
    return gradients_.sum_by_position(member, members()[member].seat, scale);
  }
  std::unique_ptr<LeafSums> make_leaf_sums(size_t member, size_t output, GrownTree tree) override;

 private:
  // What depends on the form of the gradients.
  struct Variant {
    Variant(OpenCLTreeLearner& learner, GradientForm form);

    HistogramShape shape;
    DeviceHistograms histograms;
    DeviceSplitSearch search;
  };

  bool sums_histograms() const { return collective().is_shared() && !is_screening(); }
  // All but the bins and the histograms.
  size_t working_bytes(const LearnerContext& context) const;
  size_t choose_pool_bytes(const LearnerContext& context) const;
  std::shared_ptr<const DeviceBins> upload(const LearnerContext& context);
  Variant& choose_variant();
  GrowthPlan growth_plan(const TreeGrower& grower) const;

  // Starts a message, and returns where each batch's words are in it.
  static std::vector<u32> put_words(ocl::Mailbox& mail, std::span<Batch* const> batches);

  ocl::Queue queue_;
  size_t most_pool_bytes_;
  std::shared_ptr<const DeviceBins> blocks_;
  DeviceRowOrder order_;
  DeviceGradients gradients_;
  SeatScores scores_;
  ocl::Buffer pool_;  // of histograms
  std::deque<Variant> variants_;
  Variant* variant_ = nullptr;  // of the current trees
  ocl::Mailbox mail_;
  u32 replies_at_ = 0;

  bool searches_later_ = false;  // than in the round trip that builds the histograms
  ocl::Mailbox side_mail_;       // for the steps between those two
  HistogramExchange exchange_;
  std::vector<std::optional<DevicePaidRows>> paid_rows_;  // for each seat
};

}  // namespace ramet
