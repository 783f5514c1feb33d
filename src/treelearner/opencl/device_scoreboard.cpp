#include "treelearner/opencl/device_scoreboard.h"

#include <algorithm>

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
      add_trees_(queue.kernel("scores.cl", "add_trees", "")),
      mark_leaves_(queue.kernel("scores.cl", "mark_leaves", "")) {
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

void DeviceScoreboard::add_trees(std::span<const TreeUpdate> updates,
                                 std::span<const RowRegion> regions, const DeviceRowOrder* order) {
  host_copy_.reset();
  const RoutedForest forest(data_, updates);
  ocl::Mailbox& mail = trees_mail_;
  mail.clear();
  const u32 trees = mail.put(forest.trees);
  const u32 nodes = mail.put(forest.nodes);
  const u32 bitsets = mail.put(forest.bitsets);
  const u32 values = mail.put(forest.values);
  std::vector<TaskList> marks;
  for (size_t index = 0; index < blocks_->size() && !regions.empty(); ++index) {
    std::vector<RegionTask> tasks;
    u32 groups = 0;
    for (const RowRegion& region : regions) {
      const RowRange rows = order->rows_of(index, region.node);
      tasks.push_back({groups, region.tree, rows, region.entry, 0});
      groups += ceil_div(rows.end - rows.begin, mark_leaves_.group_size * kMarkedPerItem);
    }
    marks.push_back({mail.put(tasks), static_cast<u32>(tasks.size()), groups});
    if (!leaves_) leaves_.emplace(queue_, *blocks_, outputs_, sizeof(u16));
  }
  mail.send();
  blocks_->visit_bins([&](size_t index, const RowBlock& block) {
    const ocl::Buffer leaves = marks.empty() ? ocl::Buffer() : (*leaves_)[index];
    if (!marks.empty()) {
      block.run_with_bins(queue_, mark_leaves_, marks[index].groups, mail.buffer(), trees, nodes,
                          bitsets, marks[index].offset, marks[index].count, order->buffer(index),
                          leaves, block.rows);
    }
    block.run_with_bins(queue_, add_trees_, ceil_div(block.rows, add_trees_.group_size),
                        mail.buffer(), trees, static_cast<u32>(updates.size()), nodes, bitsets,
                        values, leaves, scores_[index], block.rows);
  });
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

ExactSum DeviceScoreboard::sum_query_quality(const QueryRule& rule, std::span<const double> gains) {
  if (!sum_query_quality_)
    sum_query_quality_ = queue_.kernel("ranking.cl", "sum_query_quality", "");
  ocl::Mailbox& mail = sums_mail_;
  mail.clear();
  const u32 gains_at = mail.put(gains);
  const u32 sum = mail.put_zeros(sizeof(ExactSum));
  mail.send();
  for (size_t index = 0; index < blocks_->size(); ++index) {
    const RowBlock& block = (*blocks_)[index];
    queue_.run(*sum_query_quality_, ceil_div(block.queries, sum_query_quality_->group_size),
               mail.buffer(), sum, gains_at, rule, block.query_starts, block.queries,
               scores_[index], block.labels, block.weights);
  }
  mail.receive(sum);
  return received_sum(sum);
}

RankedSums DeviceScoreboard::sum_ranked_terms(const RankedRule& rule,
                                              std::span<const double> direction,
                                              Collective& collective) {
  // The sort needs all rows in one buffer, and twice that room.
  const bool has_room = ranking_ || 4 * data_.rows * sizeof(RankedRow) < queue_.free_bytes();
  // It would also sort all rows for each pair of classes, where the host sorts those of the pair.
  constexpr size_t kMostSortedClasses = 10;
  if (blocks_->size() > 1 || collective.is_shared() || !has_room || outputs_ > kMostSortedClasses) {
    if (!host_copy_) read(host_copy_.emplace(data_, outputs_).scores());
    return host_copy_->sum_ranked_terms(rule, direction, collective);
  }
  const RowBlock& block = (*blocks_)[0];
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
