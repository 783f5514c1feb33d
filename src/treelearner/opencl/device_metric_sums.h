#pragma once

#include <array>
#include <memory>
#include <variant>

#include "metric/score_source.h"
#include "treelearner/opencl/device_scores.h"

namespace ramet {

// The sums behind the metrics of one dataset's boards. All that have been asked for are computed
// with one write and one read, when the first of them is needed.
class DeviceMetricSums {
 public:
  // `order` has the lists of the row sets that are not the whole dataset. It may be null.
  DeviceMetricSums(ocl::Queue& queue, DeviceScores& scores, const DeviceRowOrder* order)
      : queue_(queue), scores_(scores), order_(order), mail_(queue) {}

  using Rule = std::variant<LossRule, QueryRule, RankedRule>;
  // `numbers` are the gains of a QueryRule, or the direction of a RankedRule. Only that has
  // weights.
  Later<RankedSums> ask(size_t board, const Rule& rule, const RowSet& rows,
                        std::span<const double> numbers, std::span<const QueryScale> scales = {});
  // Whether a RankedRule may be asked for so many rows.
  bool can_sort(size_t rows) const { return padded(rows) <= most_sorted_rows(); }

 private:
  struct Request {
    size_t board;
    Rule rule;
    RowSet rows;
    std::vector<double> numbers;
    std::vector<QueryScale> scales;
    std::optional<RankedSums> result{};
    // In the mailbox.
    u32 numbers_at = 0;
    u32 sum_at = 0;
  };

  size_t most_sorted_rows() const;
  // At most, once each block's part has been filled up to whole runs.
  size_t padded(size_t rows) const {
    return rows + scores_.blocks().size() * ocl::Queue::kGroupSize;
  }
  RowRange range_of(size_t block, const RowSet& rows) const;
  ocl::Buffer row_lists(size_t block) const {
    return order_ != nullptr ? order_->buffer(block) : ocl::Buffer();
  }
  // Each of these writes the tasks for the requests of its kind, and returns what launches them.
  using Requests = std::span<const std::shared_ptr<Request>>;
  using Launches = std::function<void()>;
  // These have the same kinds of loss and link.
  Launches prepare_losses(Requests requests);
  Launches prepare_sorts(Requests requests);
  // These have the same board.
  Launches prepare_query_sums(Requests requests);
  void answer_all();

  ocl::Queue& queue_;
  DeviceScores& scores_;
  const DeviceRowOrder* order_;
  ocl::Mailbox mail_;
  std::vector<std::shared_ptr<Request>> waiting_;
  size_t waiting_sorted_rows_ = 0;
  std::array<ocl::Buffer, 2> sorted_;
  ocl::Buffer query_order_;
};

}  // namespace ramet
