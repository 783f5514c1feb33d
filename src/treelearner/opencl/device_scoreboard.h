#pragma once

#include <optional>

#include "treelearner/cpu/host_scoreboard.h"
#include "treelearner/opencl/device_metric_sums.h"

namespace ramet {

// One member's board among a device's scores.
class DeviceScoreboard final : public Scoreboard {
 public:
  DeviceScoreboard(DeviceScores& scores, DeviceMetricSums& sums, size_t board)
      : scores_(scores), sums_(sums), board_(board) {}

  void add_trees(std::span<const TreeUpdate> updates) override;
  void read(std::span<double> scores) override;
  void read_pieces(TakePiece take) override {
    scores_.scores().read_pieces(board_ * scores_.outputs(), scores_.outputs(), take);
  }
  void write(std::span<const double> scores) override;
  Later<ExactSum> sum_losses(const LossRule& rule, const RowSet& rows) override;
  Later<ExactSum> sum_query_quality(const QueryRule& rule, std::span<const double> gains,
                                    std::span<const QueryScale> scales) override;
  Later<RankedSums> sum_ranked_terms(const RankedRule& rule, std::span<const double> direction,
                                     const RowSet& rows, Collective& collective) override;

  // Call when its scores have been changed in another way.
  void forget_host_copy() { host_copy_.reset(); }

 private:
  DeviceScores& scores_;
  DeviceMetricSums& sums_;
  size_t board_;
  std::optional<HostScoreboard> host_copy_;
};

}  // namespace ramet
