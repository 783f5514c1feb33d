#include "treelearner/opencl/device_metric_sums.h"

#include <algorithm>
#include <utility>

#include "ocl/kernels/double_tasks.h"

namespace ramet {

size_t DeviceMetricSums::most_sorted_rows() const {
  // Two buffers, and as much again left for others.
  const size_t bytes = std::max(
      sorted_[0].bytes, std::min(queue_.free_bytes() / 4, queue_.device().largest_buffer()));
  return bytes / sizeof(RankedRow);
}

Later<RankedSums> DeviceMetricSums::ask(size_t board, const Rule& rule, const RowSet& rows,
                                        std::span<const double> numbers) {
  // More rows than this fill any device.
  constexpr size_t kRowsSortedTogether = size_t{1} << 22;
  if (std::holds_alternative<RankedRule>(rule)) {
    if (waiting_sorted_rows_ + rows.size() > std::min(kRowsSortedTogether, most_sorted_rows()))
      answer_all();
    waiting_sorted_rows_ += rows.size();
  }
  waiting_.push_back(
      std::make_shared<Request>(Request{board, rule, rows, {numbers.begin(), numbers.end()}}));
  return [this, request = waiting_.back()] {
    if (!request->result) answer_all();
    return request->result.value();
  };
}

RowRange DeviceMetricSums::range_of(size_t block, const RowSet& rows) const {
  return rows.is_whole() ? RowRange{RAMET_UNLISTED, 0, scores_.blocks()[block].rows}
                         : order_->range_of(block, rows);
}

std::function<void()> DeviceMetricSums::prepare_losses(Requests requests) {
  std::vector<TaskList> lists;
  for (size_t block = 0; block < scores_.blocks().size(); ++block) {
    std::vector<LossTask> tasks;
    u32 most_rows = 0;
    for (const auto& request : requests) {
      const auto* rule = std::get_if<LossRule>(&request->rule);
      if (rule == nullptr) continue;
      tasks.push_back({*rule, range_of(block, request->rows),
                       scores_.first_score(block, request->board), request->sum_at, 0});
      most_rows = std::max(most_rows, tasks.back().rows.end);
    }
    if (tasks.empty()) return [] {};
    const u32 count = tasks.size();
    lists.push_back({mail_.put(tasks), count, count * groups_to_reduce(queue_, most_rows, count)});
  }
  return [this, lists] {
    for (size_t index = 0; index < lists.size(); ++index) {
      const RowBlock& block = scores_.blocks()[index];
      const auto [offset, count, groups] = lists[index];
      queue_.run(queue_.kernel("losses.cl", "sum_losses"), groups, mail_.buffer(), offset,
                 groups / count, scores_.scores()[index], block.labels, block.weights,
                 row_lists(index), block.rows);
    }
  };
}

std::function<void()> DeviceMetricSums::prepare_sorts(Requests requests) {
  std::vector<AucTask> tasks;
  u32 all_rows = 0;
  u32 most_rows = 0;
  for (const auto& request : requests) {
    const auto* rule = std::get_if<RankedRule>(&request->rule);
    if (rule == nullptr) continue;
    const RowRange rows = range_of(0, request->rows);
    tasks.push_back({*rule, rows, scores_.first_score(0, request->board), all_rows,
                     request->numbers_at, request->sum_at,
                     static_cast<u32>(request->sum_at + offsetof(RankedSums, weights))});
    all_rows += rows.end;
    most_rows = std::max(most_rows, rows.end);
  }
  if (tasks.empty()) return [] {};
  for (ocl::Buffer& buffer : sorted_) queue_.reserve(buffer, all_rows * sizeof(RankedRow));
  return [this, most_rows, count = tasks.size(), tasks_at = mail_.put(tasks)] {
    const auto run = [&](std::string_view name, u32 groups_per_task, const auto&... arguments) {
      queue_.run(queue_.kernel("auc.cl", name), groups_per_task * count, mail_.buffer(), tasks_at,
                 groups_per_task, arguments...);
    };
    const RowBlock& block = scores_.blocks()[0];
    const u32 groups = ceil_div(most_rows, ocl::Queue::kGroupSize);
    run("rank_rows", groups, scores_.scores()[0], block.labels, block.weights, row_lists(0),
        block.rows, sorted_[0]);
    for (u32 length = ocl::Queue::kGroupSize; length < most_rows; length *= 2) {
      run("merge_runs", groups, sorted_[0], length, sorted_[1]);
      std::swap(sorted_[0], sorted_[1]);
    }
    run("sum_ranked_terms", groups_to_reduce(queue_, most_rows, count), sorted_[0]);
  };
}

void DeviceMetricSums::launch_query_sums(Requests requests) {
  for (const auto& request : requests) {
    const auto* rule = std::get_if<QueryRule>(&request->rule);
    for (size_t index = 0; rule != nullptr && index < scores_.blocks().size(); ++index) {
      const RowBlock& block = scores_.blocks()[index];
      const ocl::Kernel kernel = queue_.kernel("lambdarank.cl", "sum_query_quality");
      queue_.run(kernel, ceil_div(block.queries, kernel.group_size), mail_.buffer(),
                 request->sum_at, request->numbers_at, *rule, block.query_starts, block.queries,
                 scores_.scores()[index], scores_.first_score(index, request->board), block.labels,
                 block.weights);
    }
  }
}

void DeviceMetricSums::answer_all() {
  const std::vector<std::shared_ptr<Request>> requests = std::exchange(waiting_, {});
  waiting_sorted_rows_ = 0;
  if (requests.empty()) return;
  // The sums come first, since the tasks must say where they are.
  mail_.clear();
  const u32 sums_at = mail_.put_zeros(requests.size() * sizeof(RankedSums));
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i]->sum_at = sums_at + i * sizeof(RankedSums);
    requests[i]->numbers_at = mail_.put(requests[i]->numbers);
  }
  const std::function<void()> launch_losses = prepare_losses(requests);
  const std::function<void()> launch_sorts = prepare_sorts(requests);
  mail_.send();
  launch_losses();
  launch_sorts();
  launch_query_sums(requests);
  mail_.receive(sums_at);
  for (const auto& request : requests) request->result = *mail_.at<RankedSums>(request->sum_at);
}

}  // namespace ramet
