#include "treelearner/opencl/opencl_tree_learner.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "treelearner/cpu/host_gradients.h"

namespace ramet {

namespace {

// For mailboxes, and the results of searches.
size_t spare_bytes(const ocl::DeviceInfo& device) {
  return (size_t{3} << 20) + device.memory_bytes / 64;
}

}  // namespace

OpenCLTreeLearner::OpenCLTreeLearner(const LearnerContext& context)
    : SerialTreeLearner(context),
      queue_(ocl::capped_device(context.config),
             is_logged(LogLevel::kDebug) ? &context.times : nullptr),
      outputs_(context.objective.outputs()),
      host_gradients_(is_host_step("gradients")),
      // Histograms are added over ranks in host memory.
      host_splits_(is_host_step("splits") || context.collective.is_shared()),
      shape_(context.data.layout, queue_.device(),
             {context.objective.has_unit_hessians(),
              context.config.use_quantized_grad ? context.config.num_grad_quant_bins : 0}),
      plan_(choose_plan()),
      blocks_(upload(context.data,
                     {queue_, context.data, working_bytes() + device_slots() * shape_.bytes()},
                     true)),
      gradients_(queue_, *blocks_, context.data, context.objective, shape_.pair_defines),
      order_(queue_, *blocks_, outputs_),
      histograms_(queue_, *blocks_, context.data.layout, shape_, device_slots(), host_splits_),
      mail_(queue_) {
  if (host_gradients_) {
    host_scores_.emplace(context.data, outputs_);
    host_pairs_ = HostBuffer<GradientPair>(context.data.rows * outputs_);
  } else {
    device_scores_.emplace(queue_, context.data, blocks_, outputs_);
  }
  if (host_splits_) {
    host_search_.emplace(context.data.layout, split_settings());
  } else {
    device_search_.emplace(queue_, context.data.layout, shape_, split_settings());
  }
}

bool OpenCLTreeLearner::is_host_step(std::string_view step) const {
  const auto& steps = context().config.gpu_host_steps;
  return !queue_.device().has_fp64 || std::ranges::find(steps, step) != steps.end();
}

std::string OpenCLTreeLearner::device_name() const {
  std::string name = queue_.device().describe() + " through OpenCL";
  if (!queue_.device().has_fp64) name += ", without fp64";
  if (host_gradients_) name += "; the host computes scores and gradients";
  if (host_splits_) name += "; the host searches for splits";
  if (blocks_->paged_bytes() > 0)
    name += fmt::format("; {} bytes of bins are paged from the host", blocks_->paged_bytes());
  return name;
}

// All but the bins, the targets and the histograms.
size_t OpenCLTreeLearner::working_bytes() const {
  size_t per_row = DeviceRowOrder::bytes_per_row(outputs_) + outputs_ * sizeof(GradientPair);
  if (context().config.use_quantized_grad) per_row += outputs_ * sizeof(u16);
  if (!host_gradients_) {
    per_row += DeviceScoreboard::bytes_per_row(outputs_);
    if (context().objective.ranking() != nullptr) per_row += DeviceRanking::kBytesPerRow;
  }
  return context().data.rows * per_row + spare_bytes(queue_.device());
}

std::shared_ptr<const RowBlocks> OpenCLTreeLearner::upload(const Dataset& data,
                                                           const BinStorage& storage,
                                                           bool for_training) {
  if (!storage.fits()) {
    fail(ErrorKind::kDevice,
         "{}: even with its bins paged, the job needs {} bytes of device memory, but {} are "
         "available; use more "
         "ranks, or device_type=cpu",
         queue_.device().name, storage.needed_bytes, storage.available_bytes);
  }
  const size_t bytes_per_row =
      std::max(DeviceRowOrder::bytes_per_row(outputs_),
               data.targets.queries() > 0 ? sizeof(Document) : sizeof(RankedRow));
  return std::make_shared<RowBlocks>(queue_, data, storage, bytes_per_row, for_training);
}

GrowthPlan OpenCLTreeLearner::choose_plan() const {
  const Config& config = context().config;
  const ocl::DeviceInfo& device = queue_.device();
  const size_t bytes = shape_.bytes() + 1;
  const size_t left = device.memory_bytes - std::min(device.memory_bytes, working_bytes());
  const size_t fitting = std::min(device.largest_buffer(), std::max(left / 4, 2 * bytes)) / bytes;
  if (fitting < 2) {
    fail(ErrorKind::kDevice, "{}: two histograms of {} bytes do not fit; lower max_bin",
         device.name, shape_.bytes());
  }
  const size_t leaves = std::min<size_t>(config.num_leaves,
                                         context().data.rows / split_settings().rules.min_rows + 1);
  // A batch has a fixed cost, and a wasted split one that grows with the histogram and the rows.
  double caution = context().data.rows * outputs_ > 500000 ? 0.5 : 0;
  if (host_splits_ || bytes > size_t{2} << 20) caution = 2;
  GrowthPlan plan = make_plan(bytes, std::min(fitting, leaves * outputs_), caution);
  constexpr size_t kLargestFetch = size_t{256} << 20;
  if (host_splits_)
    plan.batch_width = std::clamp<size_t>(kLargestFetch / (2 * bytes), 1, plan.batch_width);
  return plan;
}

size_t OpenCLTreeLearner::device_slots() const {
  return host_splits_ ? std::min(plan_.histogram_slots, 2 * plan_.batch_width)
                      : plan_.histogram_slots;
}

Scoreboard& OpenCLTreeLearner::training_scores() {
  if (host_scores_) return *host_scores_;
  return *device_scores_;
}

std::unique_ptr<Scoreboard> OpenCLTreeLearner::make_scoreboard(const Dataset& data) {
  if (host_gradients_) return std::make_unique<HostScoreboard>(data, outputs_);
  // Some of the training's buffers are made only when they are first used.
  const size_t promised =
      working_bytes() - context().data.rows * DeviceRowOrder::bytes_per_row(outputs_);
  const BinStorage storage(queue_, data,
                           data.rows * DeviceScoreboard::bytes_per_row(outputs_) + promised);
  if (data.rows == 0 || !storage.fits()) {
    if (data.rows > 0)
      log(LogLevel::kInfo, "{} has no room for a validation set, so the host scores it",
          queue_.device().name);
    return std::make_unique<HostScoreboard>(data, outputs_);
  }
  return std::make_unique<DeviceScoreboard>(queue_, data, upload(data, storage, false), outputs_);
}

void OpenCLTreeLearner::compute_gradients(size_t round) {
  if (device_scores_) return gradients_.compute(round, device_scores_->scores());
  compute_host_gradients(context().objective, context().data, round, host_scores_->scores(),
                         host_pairs_);
  gradients_.write(host_pairs_);
}

void OpenCLTreeLearner::add_grown_trees(std::span<const TreeUpdate> updates) {
  // With fewer rows, the second launch costs more than it saves.
  const size_t fewest_rows = 512 * queue_.device().compute_units;
  const bool by_regions = device_scores_ && order_.has_all_rows() &&
                          context().data.rows * outputs_ >= fewest_rows &&
                          context().config.num_leaves <= 1 << 16;
  if (by_regions) return device_scores_->add_trees(updates, grown_regions(), &order_);
  training_scores().add_trees(updates);
}

void OpenCLTreeLearner::start_trees(std::span<TreeTask> tasks) {
  order_.start_trees();
  histograms_.start_trees(tasks);
  if (device_search_) device_search_->start_trees(tasks, histograms_);
  gradients_.sum(tasks, order_);
}

void OpenCLTreeLearner::partition_rows(const Batch& batch) {
  // The first step sends what all three need. Its launches go with the next step's, so that a page
  // of bins crosses the bus once for both.
  mail_.clear();
  words_at_ = mail_.put(batch.words);
  order_.put_tasks(batch, mail_);
  clears_ = histograms_.put_tasks(batch, tasks(), order_, mail_);
  if (device_search_) device_search_->put_jobs(batch, words_at_, mail_);
  replies_at_ = order_.put_cursors(batch, mail_);
  if (device_search_) device_search_->reserve_results(mail_);
  mail_.send();
}

void OpenCLTreeLearner::build_histograms(const Batch& /*batch*/) {
  blocks_->visit_bins([&](size_t index, const RowBlock& block) {
    order_.launch(index, block, mail_, words_at_, clears_, histograms_.pool(), shape_.entries);
    histograms_.launch(index, block, mail_, order_, gradients_.stored_pairs());
  });
}

void OpenCLTreeLearner::find_best_splits(const Batch& batch, std::span<FoundSplit> found) {
  if (device_search_) device_search_->launch(mail_, histograms_.pool());
  mail_.receive(replies_at_);
  order_.read_cursors(batch, mail_);
  if (device_search_) return device_search_->read_results(mail_, found);
  histograms_.fetch(batch, *host_search_);
  host_search_->find_best_splits(batch, tasks(), context().collective, found);
}

}  // namespace ramet
