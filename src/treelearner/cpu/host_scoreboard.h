#pragma once

#include "treelearner/scoreboard.h"

namespace ramet {

class HostScoreboard final : public Scoreboard {
 public:
  HostScoreboard(const Dataset& data, size_t outputs);

  std::span<double> scores() { return scores_; }

  void add_trees(std::span<const TreeUpdate> updates) override;
  void read(std::span<double> scores) override;
  void write(std::span<const double> scores) override;
  ExactSum sum_losses(const LossRule& rule) override;
  ExactSum sum_query_quality(const QueryRule& rule, std::span<const double> gains) override;
  RankedSums sum_ranked_terms(const RankedRule& rule, std::span<const double> direction,
                              Collective& collective) override;

 private:
  RowScores scores_of(size_t row) const { return {&scores_[row], data_.rows}; }

  const Dataset& data_;
  HostBuffer<double> scores_;
  std::vector<std::vector<u32>> rows_by_class_;  // made at first use
};

}  // namespace ramet
