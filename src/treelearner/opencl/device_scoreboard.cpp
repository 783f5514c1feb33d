#include "treelearner/opencl/device_scoreboard.h"

namespace ramet {
namespace {

Later<ExactSum> terms_of(Later<RankedSums> sums) {
  return [sums = std::move(sums)] { return sums().terms; };
}

}  // namespace

void DeviceScoreboard::add_trees(std::span<const TreeUpdate> updates) {
  forget_host_copy();
  scores_.add_trees(board_, updates);
}

void DeviceScoreboard::read(std::span<double> scores) {
  scores_.scores().read(board_ * scores_.outputs(), std::as_writable_bytes(scores));
}

void DeviceScoreboard::write(std::span<const double> scores) {
  forget_host_copy();
  scores_.scores().write(board_ * scores_.outputs(), std::as_bytes(scores));
}

Later<ExactSum> DeviceScoreboard::sum_losses(const LossRule& rule, const RowSet& rows) {
  return terms_of(sums_.ask(board_, rule, rows, {}));
}

Later<ExactSum> DeviceScoreboard::sum_query_quality(const QueryRule& rule,
                                                    std::span<const double> gains,
                                                    std::span<const QueryScale> scales) {
  return terms_of(sums_.ask(board_, rule, RowSet(scores_.data()), gains, scales));
}

Later<RankedSums> DeviceScoreboard::sum_ranked_terms(const RankedRule& rule,
                                                     std::span<const double> direction,
                                                     const RowSet& rows, Collective& collective) {
  // The device would sort all rows for each pair of classes, where the host sorts those of the
  // pair.
  constexpr size_t kMostSortedClasses = 10;
  if (!collective.is_shared() && scores_.outputs() <= kMostSortedClasses &&
      sums_.can_sort(rows.size()))
    return sums_.ask(board_, rule, rows, direction);
  if (!host_copy_) read(host_copy_.emplace(scores_.data(), scores_.outputs()).scores());
  return host_copy_->sum_ranked_terms(rule, direction, rows, collective);
}

}  // namespace ramet
