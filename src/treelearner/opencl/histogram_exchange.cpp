#include "treelearner/opencl/histogram_exchange.h"

#include <bit>

#include "common/phase_times.h"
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

void HistogramExchange::prepare(std::span<const ExchangeTask> tasks, u32 groups, size_t words) {
  const size_t bytes = words * sizeof(i64);
  if (on_host_.bytes < bytes) {
    const size_t room =
        std::max(bytes, std::min(std::bit_ceil(bytes), queue_.device().buffer_bytes));
    on_host_ = queue_.pin(room);
    queue_.reserve(on_device_, room);
  }
  message_ = {reinterpret_cast<i64*>(on_host_.data), words};
  tasks_ = {mail_.put(tasks), static_cast<u32>(tasks.size()), groups};
  mail_.send();
}

void HistogramExchange::copy(const ocl::Buffer& runs, const ocl::Buffer& pool, u32 entries,
                             bool is_return) {
  queue_.run(queue_.kernel("exchange.cl", "exchange_histograms"), tasks_.groups, mail_.buffer(),
             tasks_.offset, tasks_.count, runs, pool, entries, on_device_, u32{is_return});
}

std::span<i64> HistogramExchange::piece_at(size_t first) const {
  return message_.subspan(first, std::min(kWordsOfPiece, message_.size() - first));
}

void HistogramExchange::start_fetch(size_t first) {
  if (first < message_.size())
    queue_.start_read(on_device_, first * sizeof(i64), std::as_writable_bytes(piece_at(first)));
}

void HistogramExchange::start(const Batch& batch, std::span<const TreeTask> trees,
                              const ocl::Buffer& pool, u32 entries) {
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
  mail_.clear();
  prepare(tasks, groups, words);
  copy(run_mail_.buffer(), pool, entries, false);
  start_fetch(0);
}

// While the ranks add one piece, the piece before goes back to the device and the next comes.
void HistogramExchange::finish(const ocl::Buffer& pool, u32 entries) {
  for (size_t first = 0; first < message_.size(); first += kWordsOfPiece) {
    start_fetch(first + kWordsOfPiece);
    queue_.flush();
    measure_phase("sum over ranks", [&] { collective_.sum(piece_at(first)); });
    if (first + kWordsOfPiece < message_.size()) queue_.finish();
    queue_.start_write(on_device_, first * sizeof(i64), std::as_bytes(piece_at(first)));
  }
  copy(run_mail_.buffer(), pool, entries, true);
}

std::span<const i64> HistogramExchange::pack_features(std::span<const FeatureJob> jobs,
                                                      size_t words,
                                                      const DeviceHistograms& histograms,
                                                      const ocl::Buffer& pool, u32 entries) {
  mail_.clear();
  std::vector<ExchangeTask> tasks;
  for (const FeatureJob& job : jobs) {
    const FeaturePlace& place = layout_.places[job.feature];
    const auto [first, stride] =
        histograms.columns_of(job.tree)[layout_.column_or_end(job.feature)];
    const EntryRun run{first + place.first_value * stride, stride,
                       stored_index(place.implied_bin, place.bins), 0};
    tasks.push_back({static_cast<u32>(tasks.size()), job.slot, mail_.put(std::span(&run, 1)),
                     job.first_word, job.packing});
  }
  prepare(tasks, tasks.size(), words);
  copy(mail_.buffer(), pool, entries, false);
  queue_.start_read(on_device_, 0, std::as_writable_bytes(message_));
  queue_.finish();
  return message_;
}

}  // namespace ramet
