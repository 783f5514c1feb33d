#include "treelearner/opencl/device_histograms.h"

#include <algorithm>
#include <bit>

#include "common/parallel.h"
#include "common/tune.h"

namespace ramet {

DeviceHistograms::DeviceHistograms(ocl::Queue& queue, const RowBlocks& blocks, const Layout& layout,
                                   const HistogramShape& shape, size_t slots, bool is_scratch)
    : queue_(queue),
      blocks_(blocks),
      layout_(layout),
      shape_(shape),
      is_scratch_(is_scratch),
      pool_(queue.allocate(slots * shape.bytes())) {
  // A large work-group shares the cost of its table among more rows; a CPU has no use for one.
  const bool is_cpu = queue.device().kind == ocl::DeviceKind::kCpu;
  const size_t group_size = std::bit_floor(
      std::min<size_t>(queue.device().group_size, is_cpu ? 256 : TUNE(HGROUP, 1024)));
  for (const HistogramShape::Part& part : shape.parts) {
    passes_.push_back({queue.kernel("histogram.cl", "build_histograms", part.defines, group_size),
                       queue.upload(part.strips),
                       static_cast<u32>(part.strips.size()),
                       part.first_entry,
                       part.entries,
                       {}});
  }
  if (layout.sparse_values > 0) {
    passes_.push_back({queue.kernel("sparse_histogram.cl", "build_sparse_histograms", ""),
                       {},
                       0,
                       shape.columns.back().first_entry,
                       layout.sparse_values,
                       {}});
  }
}

// Few chunks mean few tables to merge, but there must be enough to fill the device evenly.
size_t DeviceHistograms::rows_per_chunk(const Pass& pass, const Batch& batch) const {
  constexpr size_t kSparseRows = 128;
  // Keeps a launch's work-groups short enough for a display's watchdog.
  constexpr size_t kMostRows = size_t{1} << 20;
  if (pass.strip_count == 0) return kSparseRows;
  size_t rows = 0;
  for (const HistogramJob& job : batch.histograms) rows += job.rows;
  const size_t groups = TUNE(WAVES, 4) * queue_.device().compute_units;
  const size_t chunks = std::max<size_t>(1, groups / pass.strip_count);
  // Each job's last chunk is only partly full.
  const size_t full_chunks = chunks - std::min(batch.histograms.size() - 1, chunks / 2);
  return std::clamp<size_t>(ceil_div(rows / blocks_.size(), full_chunks), TUNE(MINROWS, 2048),
                            kMostRows);
}

TaskList DeviceHistograms::put_tasks(const Batch& batch, std::span<const TreeTask> trees,
                                     const DeviceRowOrder& order, ocl::Mailbox& mail) {
  std::vector<ClearTask> clears;
  u32 clear_groups = 0;
  std::vector<HistogramTask> tasks;
  for (Pass& pass : passes_) {
    const size_t chunk_rows = rows_per_chunk(pass, batch);
    pass.tasks.clear();
    for (size_t block = 0; block < blocks_.size(); ++block) {
      tasks.clear();
      u32 all_chunks = 0;
      for (const HistogramJob& job : batch.histograms) {
        const u32 slot = is_scratch_ ? tasks.size() : job.slot;
        const u32 chunks = ceil_div(ceil_div(job.rows, blocks_.size()), chunk_rows);
        // A work-group that has its entries to itself clears them, while they are in the cache
        // anyway.
        const bool clears_itself = chunks == 1 && blocks_.size() == 1 && pass.strip_count > 0;
        const PartitionJob* partition =
            job.partition == kNone ? nullptr : &batch.partitions[job.partition];
        tasks.push_back({.first_group = all_chunks,
                         .chunks = chunks,
                         .rows = partition != nullptr ? order.target_of(block, *partition)
                                                      : order.rows_of(block, job.node),
                         .cursor = job.partition,
                         .is_right = partition != nullptr ? job.node - partition->left_child : 0,
                         .first_pair = u64{trees[job.tree].output} * blocks_[block].rows,
                         .scale = trees[job.tree].scale,
                         .slot = slot,
                         .clears = clears_itself ? 1U : 0U});
        all_chunks += chunks;
        if (clears_itself || block > 0) continue;
        clears.push_back({clear_groups, slot, pass.first_entry, pass.entries});
        clear_groups += ceil_div(pass.entries, order.cleared_per_group());
      }
      pass.tasks.push_back({mail.put(tasks), static_cast<u32>(tasks.size()),
                            all_chunks * std::max(pass.strip_count, 1U)});
    }
  }
  return {mail.put(clears), static_cast<u32>(clears.size()), clear_groups};
}

void DeviceHistograms::launch(const ocl::Mailbox& mail, const DeviceRowOrder& order,
                              const OutputBuffers& pairs) {
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    for (const Pass& pass : passes_) {
      const TaskList& tasks = pass.tasks[index];
      const auto run = [&](const auto&... source) {
        queue_.run(pass.kernel, tasks.groups, mail.buffer(), tasks.offset, tasks.count,
                   order.cursors_at(index), source..., pairs[index], order.buffer(index), pool_,
                   shape_.entries);
      };
      if (pass.strip_count > 0) {
        run(pass.strips, pass.strip_count, block.records, block.record_bytes / 4);
      } else {
        run(block.sparse_starts, block.sparse_values, pass.first_entry);
      }
    }
  }
}

void DeviceHistograms::fetch(const Batch& batch, HostHistograms& host) {
  constexpr size_t kColumnsPerTask = 32;
  if (fetched_.empty()) fetched_ = HostBuffer<u8>(pool_.bytes);
  const size_t jobs = batch.histograms.size();
  queue_.read(pool_, 0, std::as_writable_bytes(std::span(fetched_).first(jobs * shape_.bytes())));
  host.reserve(batch);
  const size_t columns = shape_.columns.size();
  parallel_ranges(jobs * columns, kColumnsPerTask, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const size_t column = i % columns;
      const Histogram from = histogram_in(fetched_.data(), shape_.entries, i / columns);
      Sums* to = host.slot(batch.histograms[i / columns].slot).data() + host.first_entry(column);
      const u32 values =
          column + 1 < columns ? layout_.column_values[column] : layout_.sparse_values;
      const auto [first, stride] = shape_.columns[column];
      for (u32 value = 0; value < values; ++value)
        to[value] = load_entry(from, first + value * stride);
    }
  });
}

}  // namespace ramet
