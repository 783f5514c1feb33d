#include "treelearner/opencl/device_histograms.h"

#include <algorithm>
#include <bit>

#include "treelearner/routing.h"

namespace ramet {

DeviceHistograms::DeviceHistograms(ocl::Queue& queue, const DeviceBins& blocks,
                                   const Layout& layout, const HistogramShape& shape,
                                   const ocl::Buffer& pool)
    : queue_(queue),
      blocks_(blocks),
      layout_(layout),
      shape_(shape),
      pool_(pool),
      lane_mail_(queue) {
  for (const HistogramShape::Part& part : shape.parts) {
    passes_.push_back({queue.kernel_up_to("histogram.cl", "build_histograms", part.defines,
                                          queue.device().tuning.histogram_group),
                       &part, part.first_entry, part.entries});
  }
  if (layout.sparse_values > 0) {
    passes_.push_back({queue.kernel("sparse_histogram.cl", "build_sparse_histograms",
                                    pair_defines(shape.form.levels > 0)),
                       nullptr, shape.columns.back().first_entry, layout.sparse_values});
  }
}

void DeviceHistograms::choose_lanes(Pass& pass, std::span<const std::vector<bool>> columns) {
  // Of all trees together, against the dataset's own records.
  constexpr size_t kMostCopies = 4;
  const HistogramShape::Part& part = *pass.part;
  const std::vector<Lane> all = part.lanes_for(std::vector(layout_.bundles.size(), true));
  std::vector<std::vector<Lane>> chosen;
  size_t most = 0;
  for (const std::vector<bool>& wanted : columns)
    most = std::max(most, chosen.emplace_back(part.lanes_for(wanted)).size());
  const size_t bytes = most * part.bits / 8 * columns.size() *
                       std::ranges::max_element(blocks_, {}, &RowBlock::rows)->rows;
  const bool packs = most < all.size() && most * columns.size() <= kMostCopies * all.size() &&
                     bytes <= queue_.device().buffer_bytes && blocks_.paged_bytes() == 0 &&
                     ((!pass.packed.empty() && bytes <= pass.packed[0].bytes) ||
                      bytes * blocks_.size() <= queue_.free_bytes() / 2);
  pass.strip_count = (packs ? most : all.size()) / part.strip_lanes;
  pass.packed_words = packs ? most * part.bits / 32 : 0;
  pass.lanes_at.assign(columns.size(), packs ? 0 : lane_mail_.put(all));
  pass.entries = part.entries;
  if (packs) pass.entries = all[most].first_entry - part.first_entry;
  for (size_t tree = 0; packs && tree < chosen.size(); ++tree) {
    // Lanes are sorted by size, so each fits in the entries of the one whose place it takes.
    for (size_t i = 0; i < chosen[tree].size() && chosen[tree][i].bins > 0; ++i) {
      columns_[tree][chosen[tree][i].column].first_entry = chosen[tree][i].first_entry =
          all[i].first_entry;
    }
    chosen[tree].resize(most);
    pass.lanes_at[tree] = lane_mail_.put(chosen[tree]);
  }
}

void DeviceHistograms::pack_records(Pass& pass) {
  constexpr size_t kRowsPerItem = 8;
  if (!pass.select_columns) {
    pass.select_columns = queue_.kernel("select_columns.cl", "select_columns",
                                        "-DBITS=" + std::to_string(pass.part->bits));
  }
  pass.packed.resize(blocks_.size());
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    const u64 words = u64{block.rows} * pass.packed_words;
    const size_t bytes = words * pass.lanes_at.size() * sizeof(u32);
    queue_.reserve(pass.packed[index], bytes);
    for (size_t tree = 0; tree < pass.lanes_at.size(); ++tree) {
      queue_.run(
          *pass.select_columns,
          pass.packed_words * ceil_div(block.rows, pass.select_columns->group_size * kRowsPerItem),
          lane_mail_.buffer(), pass.lanes_at[tree], block.records, block.record_bytes / 4,
          block.rows, pass.packed_words, pass.packed[index], u64{tree * words});
    }
  }
}

void DeviceHistograms::start_trees(std::span<const TreeTask> trees) {
  const bool wants_all =
      std::ranges::all_of(trees, [](const TreeTask& tree) { return tree.features.words.empty(); });
  if (wants_all && trees.size() <= trees_with_all_lanes_) return;
  trees_with_all_lanes_ = wants_all ? trees.size() : 0;
  std::vector<std::vector<bool>> columns;
  for (const TreeTask& tree : trees) columns.push_back(columns_holding(layout_, tree.features));
  columns_.assign(trees.size(), shape_.columns);
  lane_mail_.clear();
  for (Pass& pass : passes_) {
    if (pass.part != nullptr) choose_lanes(pass, columns);
  }
  lane_mail_.send_if_changed();
  for (Pass& pass : passes_) {
    if (pass.packed_words > 0) pack_records(pass);
  }
}

// Few chunks mean few tables to merge, but there must be enough to fill the device evenly.
size_t DeviceHistograms::rows_per_chunk(const Pass& pass, std::span<Batch* const> batches) const {
  constexpr size_t kSparseRows = 128;
  const ocl::Tuning& tuning = queue_.device().tuning;
  if (pass.part == nullptr || pass.strip_count == 0) return kSparseRows;
  size_t rows = 0;
  size_t jobs = 0;
  for (const Batch* batch : batches) {
    for (const HistogramJob& job : batch->histograms) rows += job.rows;
    jobs += batch->histograms.size();
  }
  const size_t groups = tuning.groups_per_unit * queue_.device().compute_units;
  const size_t chunks = std::max<size_t>(1, groups / pass.strip_count);
  // Each job's last chunk is only partly full.
  const size_t full_chunks = chunks - std::min(jobs - 1, chunks / 2);
  return std::max<size_t>(ceil_div(rows, full_chunks), tuning.chunk_rows);
}

HistogramTask DeviceHistograms::make_task(const Pass& pass, size_t block, const Batch& batch,
                                          const HistogramJob& job, const TreeTask& tree_task,
                                          size_t chunk_rows, const DeviceRowOrder& order) const {
  const u64 block_rows = blocks_[block].rows;
  const u32 tree = batch.first_tree + job.tree;
  const bool is_dense = pass.part != nullptr;
  HistogramTask task{};
  task.chunks = std::max(ceil_div(ceil_div(job.rows, blocks_.size()), chunk_rows),
                         ceil_div(std::min<size_t>(job.rows, block_rows), shape_.most_chunk_rows));
  if (job.partition == kNone) {
    task.rows = order.rows_of(block, batch.member, job.node);
  } else {
    const PartitionJob& partition = batch.partitions[job.partition];
    task.rows = order.target_of(block, batch, partition);
    task.is_right = job.node - partition.left_child;
  }
  task.first_pair = tree * block_rows;
  if (is_dense) {
    task.first_word =
        pass.packed_words > 0 ? tree * block_rows * pass.packed_words : pass.part->first_word;
    task.lanes_at = pass.lanes_at[tree];
  }
  task.scale = tree_task.scale;
  task.slot = batch.first_slot + job.slot;
  task.is_sole =
      task.chunks == 1 && blocks_.size() == 1 && is_dense && pass.part->fits_table &&
      job.rows < 1 << kSoleCountBits &&
      static_cast<double>(job.rows) * tree_task.largest_step < power_of_two(kSoleSumBits);
  return task;
}

TaskList DeviceHistograms::put_tasks(std::span<Batch* const> batches,
                                     std::span<const TreeTask> trees, const DeviceRowOrder& order,
                                     ocl::Mailbox& mail) {
  std::vector<ClearTask> clears;
  u32 clear_groups = 0;
  std::vector<HistogramTask> tasks;
  for (Pass& pass : passes_) {
    const size_t chunk_rows = rows_per_chunk(pass, batches);
    pass.tasks.clear();
    for (size_t block = 0; block < blocks_.size(); ++block) {
      tasks.clear();
      u32 all_chunks = 0;
      i32 first_cursor = 0;
      for (const Batch* batch : batches) {
        for (const HistogramJob& job : batch->histograms) {
          HistogramTask task = make_task(pass, block, *batch, job,
                                         trees[batch->first_tree + job.tree], chunk_rows, order);
          task.first_group = std::exchange(all_chunks, all_chunks + task.chunks);
          task.cursor = job.partition == kNone ? kNoCursor : first_cursor + job.partition;
          tasks.push_back(task);
          if (task.is_sole != 0 || block > 0) continue;
          clears.push_back({clear_groups, task.slot, pass.first_entry, pass.entries});
          clear_groups += ceil_div(pass.entries, order.cleared_per_group());
        }
        first_cursor += static_cast<i32>(batch->partitions.size());
      }
      pass.tasks.push_back(
          {mail.put(tasks), static_cast<u32>(tasks.size()), all_chunks * pass.strip_count});
    }
  }
  return {mail.put(clears), static_cast<u32>(clears.size()), clear_groups};
}

void DeviceHistograms::launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail,
                              const DeviceRowOrder& order, const OutputBuffers& pairs) {
  for (const Pass& pass : passes_) {
    const TaskList& tasks = pass.tasks[index];
    const auto run = [&](const auto&... source) {
      queue_.run(pass.kernel, tasks.groups, mail.buffer(), tasks.offset, tasks.count,
                 order.cursors_at(index), source..., pairs[index], order.buffer(index), pool_,
                 shape_.entries);
    };
    if (pass.packed_words > 0) {
      run(lane_mail_.buffer(), pass.strip_count, pass.packed[index], pass.packed_words);
    } else if (pass.part != nullptr) {
      run(lane_mail_.buffer(), pass.strip_count, block.records, block.record_bytes / 4);
    } else {
      run(block.sparse_starts, block.sparse_values, pass.first_entry);
    }
  }
}

}  // namespace ramet
