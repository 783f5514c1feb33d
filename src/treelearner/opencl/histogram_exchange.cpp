#include "treelearner/opencl/histogram_exchange.h"

#include <bit>

#include "treelearner/routing.h"

namespace ramet {

void HistogramExchange::start_trees(std::span<const TreeTask> trees,
                                    const DeviceHistograms& histograms) {
  constexpr u32 kLongestRun = 4096;
  run_mail_.clear();
  trees_.clear();
  for (const TreeTask& tree : trees) {
    const std::vector<bool> held = columns_holding(layout_, tree.features);
    std::vector<EntryRun> runs;
    u32 items = 0;
    for (size_t column = 0; column < held.size(); ++column) {
      if (!held[column]) continue;
      const u32 values =
          column + 1 < held.size() ? layout_.column_values[column] : layout_.sparse_values;
      const auto [first, stride] = histograms.columns_of(trees_.size())[column];
      for (u32 done = 0; done < values; done += kLongestRun) {
        runs.push_back(
            {first + done * stride, stride, std::min(kLongestRun, values - done), items + done});
      }
      items += values;
    }
    trees_.push_back({run_mail_.put(runs), static_cast<u32>(runs.size()), items});
  }
  run_mail_.send_if_changed();
}

void HistogramExchange::add_other_ranks(const Batch& batch, const ocl::Buffer& pool, u32 entries,
                                        ocl::Mailbox& mail) {
  std::vector<ExchangeTask> tasks;
  u32 groups = 0;
  u32 items = 0;
  for (const HistogramJob& job : batch.histograms) {
    const TreeRuns& tree = trees_[job.tree];
    tasks.push_back({groups, job.slot, tree.runs_at, items});
    groups += tree.runs;
    items += tree.items;
  }
  const size_t bytes = items * sizeof(Sums);
  if (on_host_.bytes < bytes) {
    const size_t room =
        std::max(bytes, std::min(std::bit_ceil(bytes), queue_.device().buffer_bytes));
    on_host_ = queue_.pin(room);
    queue_.reserve(on_device_, room);
  }
  mail.clear();
  const u32 tasks_at = mail.put(tasks);
  mail.send();
  const auto copy = [&](bool is_return) {
    queue_.run(queue_.kernel("exchange.cl", "exchange_histograms"), groups, mail.buffer(), tasks_at,
               static_cast<u32>(tasks.size()), run_mail_.buffer(), pool, entries, on_device_,
               u32{is_return});
  };
  copy(false);
  queue_.start_read(on_device_, 0, {on_host_.data, bytes});
  queue_.finish();
  collective_.sum_records(std::span(reinterpret_cast<Sums*>(on_host_.data), items));
  queue_.start_write(on_device_, 0, {on_host_.data, bytes});
  copy(true);
}

}  // namespace ramet
