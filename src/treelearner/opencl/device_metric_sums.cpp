#include "treelearner/opencl/device_metric_sums.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ocl/kernels/rule_tasks.h"

namespace ramet {

size_t DeviceMetricSums::most_sorted_rows() const {
  // Two buffers, and as much again left for others.
  const size_t bytes = std::max(
      sorted_[0].bytes, std::min(queue_.free_bytes() / 4, queue_.device().largest_buffer()));
  return bytes / sizeof(RankedRow);
}

Later<RankedSums> DeviceMetricSums::ask(size_t board, const Rule& rule, const RowSet& rows,
                                        std::span<const double> numbers,
                                        std::span<const QueryScale> scales) {
  // More rows than this fill any device.
  constexpr size_t kRowsSortedTogether = size_t{1} << 22;
  if (std::holds_alternative<RankedRule>(rule)) {
    if (waiting_sorted_rows_ + padded(rows.size()) >
        std::min(kRowsSortedTogether, most_sorted_rows()))
      answer_all();
    waiting_sorted_rows_ += padded(rows.size());
  }
  waiting_.push_back(std::make_shared<Request>(Request{
      board, rule, rows, {numbers.begin(), numbers.end()}, {scales.begin(), scales.end()}}));
  return [this, request = waiting_.back()] {
    if (!request->result) answer_all();
    return request->result.value();
  };
}

RowRange DeviceMetricSums::range_of(size_t block, const RowSet& rows) const {
  return rows.is_whole() ? RowRange{RAMET_UNLISTED, 0, scores_.blocks()[block].rows}
                         : order_->range_of(block, rows);
}

DeviceMetricSums::Launches DeviceMetricSums::prepare_losses(Requests requests) {
  std::vector<TaskList> lists;
  for (size_t block = 0; block < scores_.blocks().size(); ++block) {
    std::vector<LossTask> tasks;
    u32 most_rows = 0;
    for (const auto& request : requests) {
      tasks.push_back({std::get<LossRule>(request->rule), range_of(block, request->rows),
                       scores_.first_score(block, request->board), request->sum_at, 0});
      most_rows = std::max(most_rows, tasks.back().rows.end);
    }
    const u32 count = tasks.size();
    lists.push_back({mail_.put(tasks), count, count * groups_to_reduce(queue_, most_rows, count)});
  }
  const LossRule& rule = std::get<LossRule>(requests[0]->rule);
  const ocl::Kernel kernel = queue_.kernel(
      "losses.cl", "sum_losses", fmt::format("-DLOSS={} -DLINK={}", rule.kind, rule.link.kind));
  return [this, lists, kernel] {
    for (size_t index = 0; index < lists.size(); ++index) {
      const RowBlock& block = scores_.blocks()[index];
      const auto [offset, count, groups] = lists[index];
      queue_.run(kernel, groups, mail_.buffer(), offset, groups / count, scores_.scores()[index],
                 block.labels, block.weights, block.events, row_lists(index), block.rows);
    }
  };
}

DeviceMetricSums::Launches DeviceMetricSums::prepare_sorts(Requests requests) {
  constexpr u32 kRun = ocl::Queue::kGroupSize;
  std::vector<std::vector<AucTask>> by_block(scores_.blocks().size());
  std::vector<AucTask> whole;
  u32 all_rows = 0;
  for (const auto& request : requests) {
    AucTask task{std::get<RankedRule>(request->rule),
                 {},
                 0,
                 all_rows,
                 request->numbers_at,
                 request->sum_at,
                 static_cast<u32>(request->sum_at + offsetof(RankedSums, weights))};
    for (size_t block = 0; block < by_block.size(); ++block) {
      AucTask& part = by_block[block].emplace_back(task);
      part.rows = range_of(block, request->rows);
      part.first_score = scores_.first_score(block, request->board);
      part.first_sorted = std::exchange(all_rows, all_rows + round_up(part.rows.end, kRun));
    }
    task.rows.end = all_rows - task.first_sorted;
    whole.push_back(task);
  }
  for (ocl::Buffer& buffer : sorted_) queue_.reserve(buffer, all_rows * sizeof(RankedRow));
  // With the groups that each of the tasks gets.
  const auto put = [&](const std::vector<AucTask>& tasks) {
    u32 groups = 0;
    for (const AucTask& task : tasks) groups = std::max<u32>(groups, ceil_div(task.rows.end, kRun));
    return TaskList{mail_.put(tasks), static_cast<u32>(tasks.size()), groups};
  };
  std::vector<TaskList> parts;
  std::ranges::transform(by_block, std::back_inserter(parts), put);
  return [this, parts, merged = put(whole)] {
    const auto run = [&](std::string_view name, TaskList tasks, const auto&... arguments) {
      queue_.run(queue_.kernel("auc.cl", name), size_t{tasks.groups} * tasks.count, mail_.buffer(),
                 tasks.offset, tasks.groups, arguments...);
    };
    for (size_t index = 0; index < parts.size(); ++index) {
      const RowBlock& block = scores_.blocks()[index];
      run("rank_rows", parts[index], scores_.scores()[index], block.labels, block.weights,
          row_lists(index), block.rows, sorted_[0]);
    }
    const u32 most_rows = merged.groups * kRun;
    for (u32 length = kRun; length < most_rows; length *= 2) {
      run("merge_runs", merged, sorted_[0], length, sorted_[1]);
      std::swap(sorted_[0], sorted_[1]);
    }
    run("sum_ranked_terms",
        {merged.offset, merged.count, groups_to_reduce(queue_, most_rows, merged.count)},
        sorted_[0]);
  };
}

DeviceMetricSums::Launches DeviceMetricSums::prepare_query_sums(Requests requests) {
  std::vector<QueryTask> tasks;
  for (const auto& request : requests) {
    tasks.push_back({std::get<QueryRule>(request->rule), request->numbers_at,
                     mail_.put(request->scales), request->sum_at});
  }
  std::vector<u32> tasks_at;
  for (const RowBlock& block : scores_.blocks()) {
    tasks_at.push_back(mail_.put(tasks));
    for (QueryTask& task : tasks) task.scales_at += block.queries * sizeof(QueryScale);
    queue_.reserve(query_order_, block.rows * sizeof(u32));
  }
  return [this, tasks_at, count = tasks.size(), board = requests[0]->board] {
    for (size_t index = 0; index < tasks_at.size(); ++index) {
      const RowBlock& block = scores_.blocks()[index];
      const ocl::Buffer& scores = scores_.scores()[index];
      const u64 first_score = scores_.first_score(index, board);
      block.run_over_queries(queue_, queue_.kernel("lambdarank.cl", "order_queries"), scores,
                             first_score, query_order_);
      const u32 groups = ceil_div(block.queries, ocl::Queue::kGroupSize);
      queue_.run(queue_.kernel("lambdarank.cl", "sum_query_quality"), groups * count,
                 mail_.buffer(), tasks_at[index], groups, block.query_starts, block.queries, scores,
                 first_score, block.labels, query_order_);
    }
  };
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
  // Those that can share their launches.
  std::map<std::array<size_t, 3>, std::vector<std::shared_ptr<Request>>> alike;
  for (const auto& request : requests) {
    std::array<size_t, 3> key{request->rule.index(), 0, 0};
    if (const auto* loss = std::get_if<LossRule>(&request->rule))
      key = {key[0], loss->kind, loss->link.kind};
    if (std::holds_alternative<QueryRule>(request->rule)) key[1] = request->board;
    alike[key].push_back(request);
  }
  std::vector<Launches> launches;
  for (const auto& [key, group] : alike) {
    const Rule& rule = group[0]->rule;
    launches.push_back(std::holds_alternative<LossRule>(rule)    ? prepare_losses(group)
                       : std::holds_alternative<QueryRule>(rule) ? prepare_query_sums(group)
                                                                 : prepare_sorts(group));
  }
  mail_.send();
  for (const Launches& launch : launches) launch();
  mail_.receive(sums_at, sums_at + requests.size() * sizeof(RankedSums));
  for (const auto& request : requests) request->result = *mail_.at<RankedSums>(request->sum_at);
}

}  // namespace ramet
