#include "treelearner/opencl/opencl_tree_learner.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "treelearner/opencl/device_leaf_sums.h"

namespace ramet {
namespace {

// The different ones that kernels read, but for the whole dataset.
std::vector<RowSet> row_sets_of(std::span<const SeatRequest> seats) {
  std::vector<RowSet> sets;
  const auto add = [&](const RowSet& rows) {
    if (!rows.is_whole() && std::ranges::find(sets, rows) == sets.end()) sets.push_back(rows);
  };
  for (const SeatRequest& seat : seats) {
    add(seat.grower->rows());
    std::ranges::for_each(seat.held_out, add);
  }
  return sets;
}

}  // namespace

OpenCLTreeLearner::Variant::Variant(OpenCLTreeLearner& learner, GradientForm form)
    : shape(learner.data().layout, learner.queue_.device(), form),
      histograms(learner.queue_, *learner.blocks_, learner.data().layout, shape, learner.pool_),
      search(learner.queue_, learner.data().layout, shape) {}

OpenCLTreeLearner::OpenCLTreeLearner(const LearnerContext& context)
    : SerialTreeLearner(context),
      queue_(ocl::capped_device(context.device), is_logged(LogLevel::kDebug)),
      most_pool_bytes_(choose_pool_bytes(context)),
      blocks_(upload(context)),
      order_(queue_, *blocks_, channels(), trees(), workspaces(), row_sets_of(context.seats)),
      gradients_(queue_, *blocks_, order_, outputs(), channels(), workspaces(),
                 context.seats.size()),
      scores_(queue_, context.seats, blocks_, order_,
              workspaces() * data().rows * (channels() * 2 * sizeof(u16) + sizeof(u32)) +
                  (channels() < outputs()
                       ? std::min(kMostHeldPairBytes,
                                  workspaces() * data().rows * outputs() * sizeof(GradientPair))
                       : 0) +
                  kLearnerBytes + most_pool_bytes_),
      mail_(queue_),
      side_mail_(queue_),
      exchange_(queue_, data().layout, context.collective),
      paid_rows_(context.seats.size()) {
  if (context.plan.memory_bytes > 0)
    queue_.set_share(context.plan.memory_bytes -
                     std::min(context.plan.memory_bytes, working_bytes(context)));
}

std::string OpenCLTreeLearner::device_name() const {
  std::string name = queue_.device().describe() + " through OpenCL";
  if (!queue_.device().has_fp64) name += ", without fp64";
  if (blocks_->paged_bytes() > 0)
    name += fmt::format("; {} bytes of bins are paged from the host", blocks_->paged_bytes());
  return name;
}

size_t OpenCLTreeLearner::working_bytes(const LearnerContext& context) const {
  size_t bytes = kLearnerBytes + workspaces() * workspace_bytes(*context.seats[0].grower);
  for (const SeatRequest& seat : context.seats) bytes += seat_bytes(seat);
  return bytes;
}

size_t OpenCLTreeLearner::choose_pool_bytes(const LearnerContext& context) const {
  const ocl::DeviceInfo& device = queue_.device();
  const size_t histogram_bytes =
      HistogramShape(data().layout, device, gradient_form(*context.seats[0].grower)).bytes();
  const size_t fewest = 2 * (context.seats[0].grower->has_vector_leaves() ? channels() : 1);
  if (fewest * histogram_bytes > device.largest_buffer()) {
    fail(ErrorKind::kDevice, "{}: {} histograms of {} bytes do not fit; lower max_bin", device.name,
         fewest == 2 ? "two" : std::to_string(fewest), histogram_bytes);
  }
  const size_t memory =
      context.plan.memory_bytes > 0 ? context.plan.memory_bytes : queue_.free_bytes();
  const size_t spare = memory - std::min(memory, working_bytes(context));
  return std::min(device.largest_buffer(),
                  std::max(spare / 4, fewest * workspaces() * histogram_bytes));
}

std::shared_ptr<const DeviceBins> OpenCLTreeLearner::upload(const LearnerContext& context) {
  size_t listed_rows = 0;
  for (const RowSet& rows : row_sets_of(context.seats)) listed_rows += rows.size();
  const size_t order_bytes = workspaces() * DeviceRowOrder::workspace_bytes_per_row(trees()) +
                             ceil_div(listed_rows, data().rows) * sizeof(u32);
  size_t bytes_per_row =
      std::max(order_bytes, SeatScores::bytes_per_row(data(), context.seats.size() * outputs()));
  if (holds_one_block_of_pairs(*context.seats[0].grower)) {
    // As if each row took that much more of a block, so that a block's pairs fit.
    const size_t factor = ceil_div(most_block_rows(queue_.device(), 1), kMostHeldPairBytes);
    bytes_per_row =
        std::max(bytes_per_row, factor * workspaces() * outputs() * sizeof(GradientPair));
  }

  // The pool grows to what the trees need. So that it can, the bins may have to be paged.
  size_t wanted_pool_bytes = 0;
  for (const SeatRequest& seat : context.seats) {
    const size_t bytes =
        HistogramShape(data().layout, queue_.device(), gradient_form(*seat.grower)).bytes();
    wanted_pool_bytes = std::max(
        wanted_pool_bytes, workspaces() * (seat.grower->most_leaves() * channels() + 2) * bytes);
  }
  const size_t search_results =
      context.plan.memory_bytes > 0 ? 0 : queue_.device().memory_bytes / 64;
  const size_t other_bytes =
      working_bytes(context) + std::min(most_pool_bytes_, wanted_pool_bytes) + search_results;
  // With that many outputs, memory is short, and partitions are a small part of a round.
  const bool wants_transpose = outputs() < 32 * trees();
  auto bins = DeviceBins::of(queue_, data(), {bytes_per_row, other_bytes, true, wants_transpose});
  if (!bins) {
    const BinStorage storage(queue_, data(), other_bytes);
    fail(ErrorKind::kDevice,
         "{}: even with its bins paged, the job needs {} bytes of device memory, but {} are "
         "available; use more ranks, or device_type=cpu",
         queue_.device().name, storage.needed_bytes, storage.available_bytes);
  }
  const size_t free_bytes = queue_.free_bytes();
  const size_t spare = free_bytes - std::min(free_bytes, other_bytes);
  most_pool_bytes_ = std::min(most_pool_bytes_, wanted_pool_bytes + spare / 4);
  return bins;
}

void OpenCLTreeLearner::change_samples(std::span<const SampleChange> changes) {
  std::vector<DeviceRowOrder::Sample> samples;
  for (const auto& [member, rule] : changes)
    samples.push_back({member, members()[member].grower->rows(), rule});
  order_.draw(samples, gradients_.pairs(), mail_);
}

OpenCLTreeLearner::Variant& OpenCLTreeLearner::choose_variant() {
  GradientForm form = gradient_form(*members()[0].grower);
  for (const RoundMember& member : members())
    form.unit_hessians &= member.grower->has_unit_hessians();
  const auto found =
      std::ranges::find(variants_, form, [](const Variant& other) { return other.shape.form; });
  return found != variants_.end() ? *found : variants_.emplace_back(*this, form);
}

GrowthPlan OpenCLTreeLearner::growth_plan(const TreeGrower& grower) const {
  const size_t bytes = variant_->shape.bytes() + 1;
  // A batch has a fixed cost, and a wasted split one that grows with the histogram and the rows.
  double assumed_splits = data().rows * tasks().size() > 500000 ? 0.5 : 0;
  if (collective().is_shared() || bytes > size_t{2} << 20) assumed_splits = 2;
  const size_t slots =
      std::min(most_pool_bytes_ / bytes / members().size(), grower.most_leaves() * channels());
  GrowthPlan plan = grower.make_plan(bytes, slots, assumed_splits);
  if (collective().is_shared()) {
    const size_t room = std::min(
        {HistogramExchange::kLargestMessage, queue_.device().largest_buffer(), most_pool_bytes_});
    // A split may need two histograms, or two lists of bounds in a mailbox that is half empty.
    const size_t split_bytes = is_screening() ? 4 * sizeof(float) * data().features().size()
                                              : 2 * sizeof(Sums) * variant_->shape.entries;
    plan.batch_width = std::clamp<size_t>(room / (split_bytes + 1), 1, plan.batch_width);
  }
  return plan;
}

std::vector<GrowthPlan> OpenCLTreeLearner::start_trees(std::span<TreeTask> tasks) {
  variant_ = &choose_variant();
  std::vector<GrowthPlan> plans;
  size_t slots = 0;
  searches_later_ = sums_histograms();
  for (const RoundMember& member : members()) {
    slots += plans.emplace_back(growth_plan(*member.grower)).histogram_slots;
    searches_later_ |= member.grower->policy().lazy_payments() != nullptr;
  }
  queue_.reserve(pool_, slots * variant_->shape.bytes());
  std::vector<DeviceRowOrder::LabelledRoot> narrowed;
  for (size_t member = 0; member < members().size(); ++member) {
    const TreeGrower& grower = *members()[member].grower;
    for (size_t tree = 0; grower.skips_unlabelled_rows() && tree < outputs(); ++tree)
      narrowed.push_back({member, tree, grower.objective()->part(tree).target});
  }
  order_.start_trees(members().size());
  order_.narrow_roots(narrowed, gradients_.pairs(), mail_);
  variant_->histograms.start_trees(tasks);
  if (!data().features().empty())
    variant_->search.start_trees(members(), tasks, variant_->histograms,
                                 is_screening() ? collective().ranks() : 0);
  if (sums_histograms()) exchange_.start_trees(tasks, variant_->histograms);
  gradients_.sum(members(), tasks);
  return plans;
}

std::vector<u32> OpenCLTreeLearner::put_words(ocl::Mailbox& mail, std::span<Batch* const> batches) {
  mail.clear();
  std::vector<u32> words_at;
  words_at.reserve(batches.size());
  for (const Batch* batch : batches) words_at.push_back(mail.put(batch->words));
  return words_at;
}

void OpenCLTreeLearner::submit(std::span<Batch* const> batches) {
  // A histogram on the device counts rows in 32 bits.
  if (tasks()[0].total.count > UINT32_MAX)
    fail(ErrorKind::kDevice, "on a device, all ranks together can train on {} rows", UINT32_MAX);
  auto& [shape, histograms, search] = *variant_;
  const std::vector<u32> words_at = put_words(mail_, batches);
  order_.put_tasks(batches, words_at, mail_);
  const TaskList clears = histograms.put_tasks(batches, tasks(), order_, mail_);
  if (!searches_later_) search.put_tasks(batches, words_at, mail_);
  replies_at_ = order_.put_cursors(mail_);
  if (!searches_later_) search.reserve_results(mail_);
  mail_.send();

  // Both steps of a block go together, so that a page of bins crosses the bus once.
  blocks_->visit_bins([&](size_t index, const RowBlock& block) {
    order_.launch(index, block, mail_, clears, pool_, variant_->shape.entries);
    variant_->histograms.launch(index, block, mail_, order_,
                                gradients_.stored_pairs(variant_->shape.form.levels > 0));
  });
  if (!searches_later_) return search.launch(mail_, pool_);
  if (sums_histograms()) exchange_.start(*batches[0], tasks(), pool_, shape.entries);
  mail_.receive(replies_at_);
  order_.read_cursors(batches, mail_);
}

std::vector<i64> OpenCLTreeLearner::count_unpaid(const Batch& batch, const Payments& payments) {
  std::optional<DevicePaidRows>& paid = paid_rows_[members()[batch.member].seat];
  if (!paid || !paid->is_for(payments)) paid.emplace(queue_, *blocks_, payments);
  return paid->count_unpaid(batch, order_, side_mail_);
}

void OpenCLTreeLearner::collect_splits(std::span<Batch* const> batches) {
  DeviceSplitSearch& search = variant_->search;
  if (searches_later_) {
    if (sums_histograms()) exchange_.finish(pool_, variant_->shape.entries);
    search.put_tasks(batches, put_words(mail_, batches), mail_);
    replies_at_ = mail_.size();
    search.reserve_results(mail_);
    mail_.send();
    search.launch(mail_, pool_);
  }
  mail_.receive(replies_at_);
  if (!searches_later_) order_.read_cursors(batches, mail_);
  search.read_results(mail_, batches);
}

std::unique_ptr<LeafSums> OpenCLTreeLearner::make_leaf_sums(size_t member, size_t output,
                                                            GrownTree tree) {
  return std::make_unique<DeviceLeafSums>(
      DeviceLeafSums::Device{queue_, side_mail_, *blocks_, order_, gradients_},
      *members()[member].grower, member, member * outputs() + output, std::move(tree));
}

}  // namespace ramet
