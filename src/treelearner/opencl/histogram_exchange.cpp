#include "treelearner/opencl/histogram_exchange.h"

#include <bit>

#include "treelearner/histogram_message.h"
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

void HistogramExchange::add_other_ranks(const Batch& batch, std::span<const TreeTask> trees,
                                        const ocl::Buffer& pool, u32 entries, ocl::Mailbox& mail) {
  std::vector<ExchangeTask> tasks;
  u32 groups = 0;
  u32 words = 0;
  for (const HistogramJob& job : batch.histograms) {
    const TreeRuns& tree = trees_[job.tree];
    const Packing packing = packing_for(job, trees);
    tasks.push_back({groups, job.slot, tree.runs_at, words, packing});
    groups += tree.runs;
    words += tree.items * words_per_entry(packing);
  }
  const size_t bytes = words * sizeof(i64);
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
  sum_message(words);
  copy(true);
}

// While the ranks add one piece, the piece before goes back to the device and the next comes.
void HistogramExchange::sum_message(size_t words) {
  const std::span message(reinterpret_cast<i64*>(on_host_.data), words);
  const auto piece_at = [&](size_t first) {
    return message.subspan(first, std::min(kWordsOfPiece, words - first));
  };
  const auto fetch = [&](size_t first) {
    if (first < words)
      queue_.start_read(on_device_, first * sizeof(i64), std::as_writable_bytes(piece_at(first)));
    queue_.flush();
  };
  fetch(0);
  queue_.finish();
  for (size_t first = 0; first < words; first += kWordsOfPiece) {
    fetch(first + kWordsOfPiece);
    collective_.sum(piece_at(first));
    queue_.finish();
    queue_.start_write(on_device_, first * sizeof(i64), std::as_bytes(piece_at(first)));
  }
}

}  // namespace ramet
