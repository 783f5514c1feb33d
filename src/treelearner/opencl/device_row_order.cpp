#include "treelearner/opencl/device_row_order.h"

#include <algorithm>
#include <numeric>

namespace ramet {

DeviceRowOrder::DeviceRowOrder(ocl::Queue& queue, const DeviceBins& blocks, size_t channels,
                               size_t trees, size_t workspaces, std::vector<RowSet> row_sets)
    : queue_(queue),
      bins_(blocks),
      channels_(channels),
      trees_(trees),
      row_sets_(std::move(row_sets)),
      kernel_(queue.kernel_up_to("partition.cl", "partition_rows", "",
                                 queue.device().tuning.partition_group)),
      is_sampled_(workspaces),
      is_narrowed_(workspaces),
      blocks_(blocks.size()) {
  for (size_t index = 0; index < blocks.size(); ++index) {
    Block& block = blocks_[index];
    const RowBlock& rows = blocks[index];
    for (const RowSet& set : row_sets_) {
      const auto begin = std::ranges::lower_bound(set.list(), rows.first_row);
      const auto count = static_cast<u32>(
          std::ranges::lower_bound(set.list(), rows.first_row + rows.rows) - begin);
      block.sets.push_back(
          {{block.first_tree_list, 0, count}, static_cast<size_t>(begin - set.list().begin())});
      block.first_tree_list += count;
    }
    block.roots.assign(workspaces, {RAMET_UNLISTED, 0, rows.rows});
    block.nodes.resize(workspaces);
  }
  allocate(false);
}

void DeviceRowOrder::allocate(bool has_samples) {
  has_samples_ = has_samples;
  const size_t lists = is_sampled_.size() * (2 * trees_ + (has_samples ? 1 : 0));
  std::vector<u32> renumbered;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    Block& block = blocks_[index];
    queue_.reserve(block.buffer, list_at(index, lists) * sizeof(u32));
    for (size_t set = 0; set < row_sets_.size(); ++set) {
      const auto& [range, first_rank] = block.sets[set];
      std::span<const u32> rows = row_sets_[set].list().subspan(first_rank, range.end);
      if (index > 0) {
        renumbered.assign(rows.begin(), rows.end());
        for (u32& row : renumbered) row -= bins_[index].first_row;
        rows = renumbered;
      }
      queue_.write(block.buffer, range.list * sizeof(u32), std::as_bytes(rows));
    }
  }
}

DeviceRowOrder::SetPart DeviceRowOrder::part_of(size_t block, const RowSet& rows) const {
  if (rows.is_whole()) return {{RAMET_UNLISTED, 0, bins_[block].rows}, bins_[block].first_row};
  return blocks_[block].sets[std::ranges::find(row_sets_, rows) - row_sets_.begin()];
}

RowRange DeviceRowOrder::range_of(size_t block, const RowSet& rows) const {
  return part_of(block, rows).range;
}

MemberRows DeviceRowOrder::member_rows(size_t block, const RowSet& rows, size_t member,
                                       size_t channel) const {
  const SetPart part = part_of(block, rows);
  return {part.range, rows.first_rank() + part.first_rank,
          u64{member * channels_ + channel} * bins_[block].rows};
}

void DeviceRowOrder::draw(std::span<const Sample> samples, const OutputBuffers& pairs,
                          ocl::Mailbox& mail) {
  std::vector<const Sample*> drawn;
  for (const Sample& sample : samples) {
    is_sampled_[sample.member] = sample.rule.has_value();
    if (sample.rule) drawn.push_back(&sample);
    for (size_t block = 0; block < blocks_.size(); ++block)
      blocks_[block].roots[sample.member] = range_of(block, sample.rows);
  }
  if (drawn.empty()) return;
  if (!has_samples_) allocate(true);

  const auto task_of = [&](size_t block, size_t task) {
    const Sample& sample = *drawn[task];
    return SampleTask{sample.rule.value(), member_rows(block, sample.rows, sample.member),
                      list_at(block, 2 * trees_ * is_sampled_.size() + sample.member), 0};
  };
  const std::vector<RowRange> roots = list_rows(drawn.size(), task_of, pairs, mail);
  for (size_t i = 0; i < roots.size(); ++i)
    blocks_[i / drawn.size()].roots[drawn[i % drawn.size()]->member] = roots[i];
}

std::vector<RowRange> DeviceRowOrder::list_rows(size_t count,
                                                FunctionRef<SampleTask(size_t, size_t)> task_of,
                                                const OutputBuffers& pairs, ocl::Mailbox& mail) {
  mail.clear();
  std::vector<u32> tasks_at;
  std::vector<RowRange> listed;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    std::vector<SampleTask> tasks(count);
    for (size_t task = 0; task < count; ++task) {
      tasks[task] = task_of(block, task);
      listed.push_back({tasks[task].target_list, 0, 0});
    }
    tasks_at.push_back(mail.put(tasks));
  }
  const u32 counts_at = mail.put_zeros(listed.size() * sizeof(u32));
  mail.send();
  const ocl::Kernel kernel = queue_.kernel("sampling.cl", "sample_rows");
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = bins_[index];
    const u32 groups = ceil_div(block.rows, kernel.group_size * kPartitionRowsPerItem);
    queue_.run(kernel, groups * count, mail.buffer(), tasks_at[index],
               static_cast<u32>(counts_at + index * count * sizeof(u32)), groups, block.rows,
               block.labels, block.weights, block.query_starts, block.query_of_row, pairs[index],
               buffer(index));
  }
  mail.receive(counts_at);
  for (size_t i = 0; i < listed.size(); ++i) listed[i].end = mail.at<u32>(counts_at)[i];
  return listed;
}

void DeviceRowOrder::start_trees(size_t members) {
  for (Block& block : blocks_) {
    for (size_t member = 0; member < members; ++member)
      block.nodes[member].assign(channels_, block.roots[member]);
  }
  is_narrowed_.assign(is_narrowed_.size(), false);
}

void DeviceRowOrder::narrow_roots(std::span<const LabelledRoot> narrowed,
                                  const OutputBuffers& pairs, ocl::Mailbox& mail) {
  if (narrowed.empty()) return;
  const auto task_of = [&](size_t block, size_t task) {
    const auto [member, tree, target] = narrowed[task];
    SampleRule rule{};
    rule.kind = kHavingLabel;
    return SampleTask{rule,
                      {blocks_[block].roots[member], 0, 0},
                      list_at(block, 2 * (member * trees_ + tree)),
                      target * bins_[block].rows};
  };
  const std::vector<RowRange> roots = list_rows(narrowed.size(), task_of, pairs, mail);
  for (size_t i = 0; i < roots.size(); ++i) {
    const LabelledRoot& root = narrowed[i % narrowed.size()];
    blocks_[i / narrowed.size()].nodes[root.member][root.tree] = roots[i];
    is_narrowed_[root.member] = true;
  }
}

RowRange DeviceRowOrder::target_of(size_t block, const Batch& batch,
                                   const PartitionJob& job) const {
  RowRange range = rows_of(block, batch.member, job.node);
  const size_t first_list = 2 * (batch.member * trees_ + job.tree);
  range.list =
      list_at(block, range.list == list_at(block, first_list) ? first_list + 1 : first_list);
  return range;
}

void DeviceRowOrder::put_tasks(std::span<Batch* const> batches, std::span<const u32> words_at,
                               ocl::Mailbox& mail) {
  std::vector<PartitionTask> tasks;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    tasks.clear();
    for (size_t i = 0; i < batches.size(); ++i) {
      const Batch& batch = *batches[i];
      for (const PartitionJob& job : batch.partitions) {
        SplitRule rule = job.rule;
        if (rule.bitset != kNoBitset) rule.bitset += static_cast<i32>(words_at[i] / sizeof(u32));
        tasks.push_back({0, static_cast<u32>(tasks.size()), rule,
                         rows_of(block, batch.member, job.node),
                         target_of(block, batch, job).list});
      }
      // Tasks that read the same column run side by side, and so share it in the cache.
      std::ranges::sort(std::span(tasks).last(batch.partitions.size()), {},
                        [](const PartitionTask& task) { return task.rule.place.bit_offset; });
    }
    u32 groups = 0;
    for (PartitionTask& task : tasks) {
      task.first_group = groups;
      groups +=
          ceil_div(task.rows.end - task.rows.begin, kernel_.group_size * kPartitionRowsPerItem);
    }
    blocks_[block].tasks = {mail.put(tasks), static_cast<u32>(tasks.size()), groups};
  }
}

u32 DeviceRowOrder::put_cursors(ocl::Mailbox& mail) {
  for (Block& block : blocks_)
    block.cursors_at = mail.put_zeros(block.tasks.count * sizeof(PartitionCursor));
  return cursors_at(0);
}

void DeviceRowOrder::launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail,
                            const TaskList& clears, const ocl::Buffer& pool, u32 entries) {
  const TaskList& tasks = blocks_[index].tasks;
  block.run_with_bins(queue_, kernel_, tasks.groups + (index == 0 ? clears.groups : 0),
                      mail.buffer(), tasks.offset, tasks.count, tasks.groups, cursors_at(index),
                      clears.offset, clears.count, buffer(index), pool, entries);
}

void DeviceRowOrder::read_cursors(std::span<Batch* const> batches, const ocl::Mailbox& mail) {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const PartitionCursor* cursor = mail.at<PartitionCursor>(cursors_at(block));
    for (const Batch* batch : batches) {
      std::vector<RowRange>& nodes = blocks_[block].nodes[batch->member];
      nodes.resize(batch->nodes);
      for (const PartitionJob& job : batch->partitions) {
        const RowRange whole = target_of(block, *batch, job);
        const u32 middle = whole.begin + cursor++->lefts;
        nodes[job.left_child] = {whole.list, whole.begin, middle};
        nodes[job.left_child + 1] = {whole.list, middle, whole.end};
      }
    }
  }
}

}  // namespace ramet
