#pragma once

#include <optional>

#include "treelearner/scoreboard.h"

namespace ramet {

class HostScoreboard final : public Scoreboard {
 public:
  HostScoreboard(std::shared_ptr<const Dataset> data, size_t outputs);

  std::span<double> scores() { return scores_; }

  void add_trees(std::span<const TreeUpdate> updates) override;
  void read(std::span<double> scores) override;
  void read_pieces(TakePiece take) override { take(0, std::as_bytes(scores())); }
  void write(std::span<const double> scores) override;
  Later<ExactSum> sum_losses(const LossRule& rule, const RowSet& rows) override;
  Later<ExactSum> sum_query_quality(const QueryRule& rule, std::span<const double> gains,
                                    std::span<const QueryScale> scales) override;
  Later<RankedSums> sum_ranked_terms(const RankedRule& rule, std::span<const double> direction,
                                     const RowSet& rows, Collective& collective) override;

 private:
  RowScores scores_of(size_t row) const { return {&scores_[row], data_->rows}; }

  std::vector<u32> rows_of_pair(const RankedRule& rule, const RowSet& rows);

  std::shared_ptr<const Dataset> data_;
  HostBuffer<double> scores_;
  // Of the rows that were last sorted into classes.
  std::optional<RowSet> classed_rows_;
  std::vector<std::vector<u32>> rows_by_class_;
};

}  // namespace ramet
