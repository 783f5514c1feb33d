#pragma once

#include <memory>
#include <optional>

#include "ocl/mailbox.h"
#include "treelearner/cpu/host_scoreboard.h"
#include "treelearner/opencl/device_row_order.h"
#include "treelearner/round_growth.h"
#include "treelearner/scoreboard.h"

namespace ramet {

class DeviceScoreboard final : public Scoreboard {
 public:
  DeviceScoreboard(ocl::Queue& queue, const Dataset& data, std::shared_ptr<const RowBlocks> blocks,
                   size_t outputs);

  // A score, and a leaf's number.
  static size_t bytes_per_row(size_t outputs) { return outputs * (sizeof(double) + sizeof(u16)); }

  const OutputBuffers& scores() const { return scores_; }

  void add_trees(std::span<const TreeUpdate> updates) override { add_trees(updates, {}, nullptr); }
  // Quicker on many rows, if there are `regions` of the order that cover them all.
  void add_trees(std::span<const TreeUpdate> updates, std::span<const RowRegion> regions,
                 const DeviceRowOrder* order);
  void read(std::span<double> scores) override { scores_.read(std::as_writable_bytes(scores)); }
  void write(std::span<const double> scores) override {
    host_copy_.reset();
    scores_.write(std::as_bytes(scores));
  }
  ExactSum sum_losses(const LossRule& rule) override;
  ExactSum sum_query_quality(const QueryRule& rule, std::span<const double> gains) override;
  RankedSums sum_ranked_terms(const RankedRule& rule, std::span<const double> direction,
                              Collective& collective) override;

 private:
  // Made at first use, since most runs need neither.
  struct Ranking {
    ocl::Kernel rank;
    ocl::Kernel merge;
    ocl::Kernel sum;
    std::array<ocl::Buffer, 2> runs;
  };

  ExactSum received_sum(u32 offset) const;

  ocl::Queue& queue_;
  const Dataset& data_;
  std::shared_ptr<const RowBlocks> blocks_;
  size_t outputs_;
  OutputBuffers scores_;
  ocl::Mailbox trees_mail_;
  ocl::Mailbox sums_mail_;
  ocl::Kernel add_trees_;
  ocl::Kernel mark_leaves_;
  std::optional<OutputBuffers> leaves_;
  std::optional<ocl::Kernel> sum_losses_;
  std::optional<ocl::Kernel> sum_query_quality_;
  std::optional<Ranking> ranking_;
  std::optional<HostScoreboard> host_copy_;  // until the scores change
};

}  // namespace ramet
