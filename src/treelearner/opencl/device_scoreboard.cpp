#include "treelearner/opencl/device_scoreboard.h"

#include <algorithm>

#include "treelearner/cpu/host_scoreboard.h"

namespace ramet {

DeviceScoreboard::DeviceScoreboard(ocl::Queue& queue, const Dataset& data,
                                   std::shared_ptr<const RowBlocks> blocks, size_t outputs)
    : queue_(queue),
      data_(data),
      blocks_(std::move(blocks)),
      outputs_(outputs),
      scores_(queue, *blocks_, outputs, sizeof(double)),
      trees_mail_(queue),
      sums_mail_(queue),
      add_trees_(queue.kernel("scores.cl", "add_trees", "")) {
  if (!data.targets.initial_scores.empty()) {
    write(data.targets.initial_scores);
    return;
  }
  const ocl::Kernel clear = queue.kernel("scores.cl", "clear_scores", "");
  for (size_t index = 0; index < blocks_->size(); ++index) {
    const u64 count = (*blocks_)[index].rows * outputs;
    queue.run(clear, ceil_div(count, clear.group_size), scores_[index], count);
  }
}

void DeviceScoreboard::add_trees(std::span<const TreeUpdate> updates) {
  const RoutedForest forest(data_, updates);
  ocl::Mailbox& mail = trees_mail_;
  mail.clear();
  const u32 trees = mail.put(forest.trees);
  const u32 nodes = mail.put(forest.nodes);
  const u32 bitsets = mail.put(forest.bitsets);
  const u32 values = mail.put(forest.values);
  mail.send();
  for (size_t index = 0; index < blocks_->size(); ++index) {
    const RowBlock& block = (*blocks_)[index];
    block.run_with_bins(queue_, add_trees_, ceil_div(block.rows, add_trees_.group_size),
                        mail.buffer(), trees, static_cast<u32>(updates.size()), nodes, bitsets,
                        values, scores_[index], block.rows);
  }
}

ExactSum DeviceScoreboard::received_sum(u32 offset) const {
  ExactSum sum;
  std::copy_n(sums_mail_.at<i64>(offset), kSumDigits, sum.digits().begin());
  return sum;
}

ExactSum DeviceScoreboard::sum_losses(const LossRule& rule) {
  if (!sum_losses_) sum_losses_ = queue_.kernel("losses.cl", "sum_losses", "");
  ocl::Mailbox& mail = sums_mail_;
  mail.clear();
  const u32 sum = mail.put_zeros(sizeof(ExactSum));
  mail.send();
  for (size_t index = 0; index < blocks_->size(); ++index) {
    const RowBlock& block = (*blocks_)[index];
    queue_.run(*sum_losses_, groups_to_reduce(queue_, block.rows), mail.buffer(), sum, rule,
               scores_[index], block.labels, block.weights, block.rows);
  }
  mail.receive(sum);
  return received_sum(sum);
}

RankedSums DeviceScoreboard::rank_on_host(const RankedRule& rule,
                                          std::span<const double> direction) {
  HostScoreboard host(data_, outputs_);
  read(host.scores());
  return host.sum_ranked_terms(rule, direction);
}

RankedSums DeviceScoreboard::sum_ranked_terms(const RankedRule& rule,
                                              std::span<const double> direction) {
  // The sort needs all rows in one buffer.
  if (blocks_->size() > 1) return rank_on_host(rule, direction);
  const RowBlock& block = blocks_->front();
  if (!ranking_) {
    const auto kernel = [&](std::string_view name) { return queue_.kernel("ranked.cl", name, ""); };
    const size_t bytes = block.rows * sizeof(RankedRow);
    ranking_ = {kernel("rank_rows"),
                kernel("merge_runs"),
                kernel("sum_ranked_terms"),
                {queue_.allocate(bytes), queue_.allocate(bytes)}};
  }
  ocl::Mailbox& mail = sums_mail_;
  mail.clear();
  const u32 direction_at = mail.put(direction);
  const u32 sum = mail.put_zeros(sizeof(ExactSum));
  const u32 weights = mail.reserve_output(sizeof(RankedRow));
  mail.send();
  auto& [rank, merge, sum_terms, runs] = *ranking_;
  const size_t groups = ceil_div(block.rows, rank.group_size);
  queue_.run(rank, groups, mail.buffer(), direction_at, rule, scores_[0], block.labels,
             block.weights, block.rows, runs[0]);
  for (u32 length = rank.group_size; length < block.rows; length *= 2) {
    queue_.run(merge, groups, runs[0], block.rows, length, runs[1]);
    std::swap(runs[0], runs[1]);
  }
  queue_.run(sum_terms, groups_to_reduce(queue_, block.rows), mail.buffer(), sum, weights, rule,
             runs[0], block.rows);
  mail.receive(sum);
  return {received_sum(sum), *mail.at<RankedRow>(weights)};
}

}  // namespace ramet
