#pragma once

#include <memory>
#include <optional>

#include "treelearner/opencl/device_row_order.h"
#include "treelearner/round_growth.h"
#include "treelearner/routing.h"

namespace ramet {

// Several members' scores of one dataset on the device, a *board* for each. Trees are not added at
// once, but when scores are next needed, so that one launch serves all boards.
class DeviceScores {
 public:
  // They start as the dataset's initial scores, or as zeros.
  DeviceScores(ocl::Queue& queue, std::shared_ptr<const Dataset> data,
               std::shared_ptr<const DeviceBins> blocks, size_t outputs, size_t boards);

  const std::shared_ptr<const Dataset>& data() const { return data_; }
  const DeviceBins& blocks() const { return *blocks_; }
  size_t outputs() const { return outputs_; }
  u64 first_score(size_t block, size_t board) const {
    return u64{board} * outputs_ * blocks()[block].rows;
  }
  // With all trees added.
  OutputBuffers& scores();

  void add_trees(size_t board, std::span<const TreeUpdate> updates);

  // The trees that a member has just grown. The regions, and the rows that it did not train on,
  // must cover the dataset.
  struct GrownTrees {
    size_t board;
    size_t member;
    std::span<const TreeUpdate> updates;
    std::span<const RowRegion> regions;
    const RowSet* other_rows;  // or null
  };
  // Quicker than add_trees() on many rows, since most rows need not walk down the trees again.
  // Each member has grown `trees` trees; with vector leaves, one.
  void add_grown_trees(std::span<const GrownTrees> grown, const DeviceRowOrder& order,
                       size_t workspaces, size_t trees);

 private:
  ScoreTask put_forest(const RoutedForest& forest);
  // A task for each board.
  TaskList put_score_tasks(size_t block, std::span<const size_t> boards,
                           std::vector<ScoreTask> tasks, size_t marked_trees);
  void launch_add_trees(size_t index, const RowBlock& block, const TaskList& tasks);
  void add_waiting_trees();

  ocl::Queue& queue_;
  std::shared_ptr<const Dataset> data_;
  std::shared_ptr<const DeviceBins> blocks_;
  size_t outputs_;
  OutputBuffers scores_;
  ocl::Mailbox mail_;
  std::vector<RoutedForest> waiting_;  // for each board
  size_t waiting_leaves_ = 0;
  std::optional<OutputBuffers> leaves_;  // each row's, in each tree of each workspace
};

}  // namespace ramet
