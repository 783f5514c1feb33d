#include "treelearner/opencl/device_scores.h"

#include <utility>

namespace ramet {

DeviceScores::DeviceScores(ocl::Queue& queue, std::shared_ptr<const Dataset> data,
                           std::shared_ptr<const DeviceBins> blocks, size_t outputs, size_t boards)
    : queue_(queue),
      data_(std::move(data)),
      blocks_(std::move(blocks)),
      outputs_(outputs),
      scores_(queue, *blocks_, boards * outputs, sizeof(double)),
      mail_(queue),
      waiting_(boards) {
  if (const std::vector<double>& initial = data_->targets.initial_scores; !initial.empty()) {
    for (size_t first = 0; first < boards * outputs; first += initial.size() / data_->rows)
      scores_.write(first, std::as_bytes(std::span(initial)));
    return;
  }
  const ocl::Kernel clear = queue.kernel("scores.cl", "clear_scores");
  for (size_t index = 0; index < blocks_->size(); ++index) {
    const u64 count = first_score(index, boards);
    queue.run(clear, ceil_div(count, clear.group_size), scores_[index], count);
  }
}

OutputBuffers& DeviceScores::scores() {
  add_waiting_trees();
  return scores_;
}

void DeviceScores::add_trees(size_t board, std::span<const TreeUpdate> updates) {
  // Keeps the message small, and the launch short.
  constexpr size_t kMostWaitingLeaves = 16384;
  waiting_[board].append(*data_, updates);
  for (const TreeUpdate& update : updates) waiting_leaves_ += update.tree->leaves.size();
  if (waiting_leaves_ > kMostWaitingLeaves) add_waiting_trees();
}

ScoreTask DeviceScores::put_forest(const RoutedForest& forest) {
  ScoreTask task{};
  task.trees_at = mail_.put(forest.trees);
  task.tree_count = forest.trees.size();
  task.nodes_at = mail_.put(forest.nodes);
  task.bitsets_at = mail_.put(forest.bitsets);
  task.values_at = mail_.put(forest.values);
  if (!forest.terms.empty()) {
    task.first_terms_at = mail_.put(forest.first_terms);
    task.terms_at = mail_.put(forest.terms);
  }
  return task;
}

TaskList DeviceScores::put_score_tasks(size_t block, std::span<const size_t> boards,
                                       std::vector<ScoreTask> tasks, size_t marked_trees) {
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].first_score = first_score(block, boards[i]);
    tasks[i].first_leaf = i * marked_trees * blocks()[block].rows;
    tasks[i].marked_trees = marked_trees;
  }
  const u32 groups_per_task = ceil_div(blocks()[block].rows, ocl::Queue::kGroupSize);
  return {mail_.put(tasks), static_cast<u32>(tasks.size()),
          static_cast<u32>(groups_per_task * tasks.size())};
}

void DeviceScores::launch_add_trees(size_t index, const RowBlock& block, const TaskList& tasks) {
  block.run_with_bins(queue_, queue_.kernel("scores.cl", "add_trees"), tasks.groups, mail_.buffer(),
                      tasks.offset, tasks.groups / tasks.count,
                      leaves_ ? (*leaves_)[index] : ocl::Buffer(), scores_[index], block.rows,
                      block.raw_values);
}

void DeviceScores::add_waiting_trees() {
  if (std::exchange(waiting_leaves_, 0) == 0) return;
  mail_.clear();
  std::vector<size_t> boards;
  std::vector<ScoreTask> tasks;
  for (size_t board = 0; board < waiting_.size(); ++board) {
    if (waiting_[board].trees.empty()) continue;
    boards.push_back(board);
    tasks.push_back(put_forest(std::exchange(waiting_[board], {})));
  }
  std::vector<TaskList> lists;
  for (size_t block = 0; block < blocks().size(); ++block)
    lists.push_back(put_score_tasks(block, boards, tasks, 0));
  mail_.send();
  blocks().visit_bins(
      [&](size_t index, const RowBlock& block) { launch_add_trees(index, block, lists[index]); });
}

void DeviceScores::add_grown_trees(std::span<const GrownTrees> grown, const DeviceRowOrder& order,
                                   size_t workspaces, size_t trees) {
  if (grown.empty()) return;
  // Each board's trees are added in order.
  if (std::ranges::any_of(
          grown, [&](const GrownTrees& own) { return !waiting_[own.board].trees.empty(); }))
    add_waiting_trees();
  if (!leaves_) leaves_.emplace(queue_, blocks(), workspaces * trees, sizeof(u16));
  const ocl::Kernel mark_leaves = queue_.kernel("scores.cl", "mark_leaves");

  mail_.clear();
  std::vector<RoutedForest> forests;
  std::vector<size_t> boards;
  std::vector<ScoreTask> tasks;
  for (const GrownTrees& own : grown) {
    tasks.push_back(put_forest(forests.emplace_back(*data_, own.updates)));
    boards.push_back(own.board);
  }
  std::vector<TaskList> marks;
  std::vector<TaskList> adds;
  for (size_t block = 0; block < blocks().size(); ++block) {
    std::vector<RegionTask> regions;
    u32 groups = 0;
    for (size_t i = 0; i < grown.size(); ++i) {
      const auto mark = [&](size_t tree, i32 entry, RowRange rows) {
        const u32 nodes_at =
            tasks[i].nodes_at + forests[i].trees[tree].first_node * sizeof(RoutingNode);
        regions.push_back({groups, entry, rows, (i * trees + tree) * blocks()[block].rows, nodes_at,
                           tasks[i].bitsets_at});
        groups += ceil_div(rows.end - rows.begin, mark_leaves.group_size * kMarkedPerItem);
      };
      // These have the longest walks, so they start first.
      for (size_t tree = 0; grown[i].other_rows != nullptr && tree < trees; ++tree)
        mark(tree, forests[i].trees[tree].root, order.range_of(block, *grown[i].other_rows));
      for (const RowRegion& region : grown[i].regions)
        mark(region.tree, region.entry, order.rows_of(block, grown[i].member, region.node));
    }
    marks.push_back({mail_.put(regions), static_cast<u32>(regions.size()), groups});
    adds.push_back(put_score_tasks(block, boards, tasks, trees));
  }
  mail_.send();
  blocks().visit_bins([&](size_t index, const RowBlock& block) {
    block.run_with_bins(queue_, mark_leaves, marks[index].groups, mail_.buffer(),
                        marks[index].offset, marks[index].count, order.buffer(index),
                        (*leaves_)[index]);
    launch_add_trees(index, block, adds[index]);
  });
}

}  // namespace ramet
