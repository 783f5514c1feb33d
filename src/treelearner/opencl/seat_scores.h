#pragma once

#include <deque>
#include <memory>

#include "treelearner/opencl/device_scoreboard.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// All scoreboards of an OpenCL learner's seats. Those of one dataset share a buffer.
class SeatScores {
 public:
  // A validation set is scored by the host if
  // it would not leave `reserved_bytes` of the device free.
  SeatScores(ocl::Queue& queue, std::span<const SeatRequest> seats,
             const std::shared_ptr<const DeviceBins>& training, const DeviceRowOrder& order,
             size_t reserved_bytes);

  // Of the largest buffer that scoring a dataset needs, with that many outputs of all boards.
  static size_t bytes_per_row(const Dataset& data, size_t outputs);

  Scoreboard& board(size_t seat, size_t board) { return *boards_[seat][board]; }
  // Of all seats.
  const OutputBuffers& training() { return datasets_[0].scores.scores(); }

  void add_grown_trees(std::span<const RoundMember> members,
                       std::span<const std::vector<TreeUpdate>> updates, size_t workspaces);

 private:
  struct ScoredDataset {
    ScoredDataset(ocl::Queue& queue, std::shared_ptr<const Dataset> data,
                  std::shared_ptr<const DeviceBins> bins, size_t outputs, size_t count,
                  const DeviceRowOrder* order);

    DeviceScores scores;
    DeviceMetricSums sums;
    std::deque<DeviceScoreboard> boards;
  };

  // Fills in the boards of all seats that want the dataset among their other data.
  void add_other_data(const std::shared_ptr<const Dataset>& data,
                      std::span<const SeatRequest> seats, size_t reserved_bytes);

  ocl::Queue& queue_;
  const DeviceRowOrder& order_;
  size_t outputs_;
  std::deque<ScoredDataset> datasets_;  // the training data first
  std::deque<HostScoreboard> host_boards_;
  std::vector<std::vector<Scoreboard*>> boards_;
  // For each seat, all rows that it does not train on, if the device has a list of them.
  std::vector<std::optional<RowSet>> other_rows_;
};

}  // namespace ramet
