#include "treelearner/opencl/seat_scores.h"

#include <algorithm>
#include <atomic>

#include "common/log.h"
#include "common/parallel.h"

namespace ramet {
namespace {

// Whether each row of the dataset is in exactly one of the sets.
bool are_complements(const RowSet& a, const RowSet& b) {
  if (a.is_whole() || b.is_whole() || a.size() + b.size() != a.data()->rows) return false;
  std::atomic<bool> overlap = false;
  parallel_ranges(b.size(), 65536, [&](size_t begin, size_t end) {
    // With no overlap, a row of `b` has all lower rows that `b` lacks before it in `a`.
    for (size_t rank = begin; rank < end; ++rank) {
      const size_t before = b[rank] - rank;
      if ((before > 0 && a[before - 1] >= b[rank]) || (before < a.size() && a[before] <= b[rank]))
        overlap = true;
    }
  });
  return !overlap;
}

}  // namespace

SeatScores::ScoredDataset::ScoredDataset(ocl::Queue& queue, std::shared_ptr<const Dataset> data,
                                         std::shared_ptr<const DeviceBins> bins, size_t outputs,
                                         size_t count, const DeviceRowOrder* order)
    : scores(queue, std::move(data), std::move(bins), outputs, count), sums(queue, scores, order) {
  for (size_t board = 0; board < count; ++board) boards.emplace_back(scores, sums, board);
}

size_t SeatScores::bytes_per_row(const Dataset& data, size_t outputs) {
  return std::max(outputs * sizeof(double), data.targets.queries() > 0 ? sizeof(Lambdas) : 0);
}

SeatScores::SeatScores(ocl::Queue& queue, std::span<const SeatRequest> seats,
                       const std::shared_ptr<const DeviceBins>& training,
                       const DeviceRowOrder& order, size_t reserved_bytes)
    : queue_(queue),
      order_(order),
      outputs_(seats[0].grower->outputs()),
      other_rows_(seats.size()) {
  const std::shared_ptr<const Dataset>& data = seats[0].grower->rows().data();
  datasets_.emplace_back(queue, data, training, outputs_, seats.size(), &order);
  for (size_t seat = 0; seat < seats.size(); ++seat) {
    boards_.emplace_back(1 + seats[seat].other_data.size());
    boards_[seat][0] = &datasets_[0].boards[seat];
    for (const RowSet& rows : seats[seat].held_out) {
      if (are_complements(seats[seat].grower->rows(), rows)) other_rows_[seat] = rows;
    }
  }
  for (size_t seat = 0; seat < seats.size(); ++seat) {
    for (size_t other = 0; other < seats[seat].other_data.size(); ++other) {
      if (boards_[seat][1 + other] == nullptr)
        add_other_data(seats[seat].other_data[other], seats, reserved_bytes);
    }
  }
}

void SeatScores::add_other_data(const std::shared_ptr<const Dataset>& data,
                                std::span<const SeatRequest> seats, size_t reserved_bytes) {
  std::vector<Scoreboard**> wanted;
  for (size_t seat = 0; seat < seats.size(); ++seat) {
    for (size_t other = 0; other < seats[seat].other_data.size(); ++other) {
      if (seats[seat].other_data[other] == data) wanted.push_back(&boards_[seat][1 + other]);
    }
  }
  std::shared_ptr<const DeviceBins> bins;
  if (data->rows > 0) {
    const size_t outputs = wanted.size() * outputs_;
    bins = DeviceBins::of(queue_, *data,
                          {bytes_per_row(*data, outputs),
                           data->rows * outputs * sizeof(double) + reserved_bytes, false});
    if (!bins)
      log(LogLevel::kInfo, "{} has no room for a validation set, so the host scores it",
          queue_.device().name);
  }
  if (bins) datasets_.emplace_back(queue_, data, bins, outputs_, wanted.size(), nullptr);
  for (size_t i = 0; i < wanted.size(); ++i) {
    *wanted[i] = bins ? static_cast<Scoreboard*>(&datasets_.back().boards[i])
                      : &host_boards_.emplace_back(data, outputs_);
  }
}

void SeatScores::add_grown_trees(std::span<const RoundMember> members,
                                 std::span<const std::vector<TreeUpdate>> updates,
                                 size_t workspaces) {
  // With fewer rows, marking their leaves first costs more than it saves.
  const size_t fewest_rows = 512 * queue_.device().compute_units;
  const bool are_many =
      members[0].grower->data().rows * members[0].grower->trees() * members.size() >= fewest_rows;
  std::vector<DeviceScores::GrownTrees> marked;
  for (size_t member = 0; member < members.size(); ++member) {
    const auto& [grower, seat, round] = members[member];
    if (updates[member].empty()) continue;
    const std::optional<RowSet>& others = other_rows_[seat];
    const bool knows_all_rows = !order_.is_sampled(member) && (grower->rows().is_whole() || others);
    if (!are_many || !knows_all_rows || grower->most_leaves() > 1 << 16) {
      board(seat, 0).add_trees(updates[member]);
      continue;
    }
    datasets_[0].boards[seat].forget_host_copy();
    marked.push_back(
        {seat, member, updates[member], grower->grown_regions(), others ? &*others : nullptr});
  }
  if (!marked.empty())
    datasets_[0].scores.add_grown_trees(marked, order_, workspaces, members[0].grower->trees());
}

}  // namespace ramet
