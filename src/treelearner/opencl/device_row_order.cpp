#include "treelearner/opencl/device_row_order.h"

#include <algorithm>
#include <numeric>

namespace ramet {

DeviceRowOrder::DeviceRowOrder(ocl::Queue& queue, const RowBlocks& blocks, size_t trees)
    : queue_(queue),
      blocks_(blocks),
      trees_(trees),
      kernel_(queue.kernel("partition.cl", "partition_rows", "")),
      ranges_(blocks.size()),
      tasks_(blocks.size()),
      cursors_(blocks.size()) {
  for (const RowBlock& block : blocks) {
    buffers_.push_back(queue.allocate(block.rows * (bytes_per_row(trees) - sizeof(u32))));
    roots_.push_back({RAMET_UNLISTED, 0, block.rows});
  }
}

void DeviceRowOrder::sample(const SampleRule& rule, u64 first_row, const OutputBuffers& pairs,
                            ocl::Mailbox& mail) {
  if (!sample_rows_) sample_rows_ = queue_.kernel("sampling.cl", "sample_rows", "");
  mail.clear();
  const u32 counts = mail.put_zeros(blocks_.size() * sizeof(u32));
  mail.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    queue_.reserve(buffers_[index], block.rows * bytes_per_row(trees_));  // the last list too
    roots_[index].list = u64{2} * trees_ * block.rows;
    queue_.run(
        *sample_rows_, ceil_div(block.rows, sample_rows_->group_size * kPartitionRowsPerItem),
        mail.buffer(), static_cast<u32>(counts + index * sizeof(u32)), rule,
        u64{first_row + block.first_row}, block.rows, block.labels, block.weights,
        block.query_starts, block.query_of_row, pairs[index], buffers_[index], roots_[index].list);
  }
  mail.receive(counts);
  for (size_t index = 0; index < blocks_.size(); ++index)
    roots_[index].end = mail.at<u32>(counts)[index];
}

void DeviceRowOrder::start_trees() {
  for (size_t block = 0; block < blocks_.size(); ++block)
    ranges_[block].assign(trees_, roots_[block]);
}

std::vector<u32> DeviceRowOrder::read_rows(size_t node) {
  std::vector<u32> rows;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const RowRange range = ranges_[block][node];
    rows.resize(rows.size() + range.end - range.begin);
    const auto part = std::span(rows).last(range.end - range.begin);
    if (range.list == RAMET_UNLISTED) {
      std::iota(part.begin(), part.end(), range.begin);
    } else {
      queue_.read(buffers_[block], (range.list + range.begin) * sizeof(u32),
                  std::as_writable_bytes(part));
    }
    for (u32& row : part) row += blocks_[block].first_row;
  }
  return rows;
}

RowRange DeviceRowOrder::target_of(size_t block, const PartitionJob& job) const {
  RowRange range = ranges_[block][job.node];
  const u64 first_list = u64{2} * job.tree * blocks_[block].rows;
  range.list = range.list == first_list ? first_list + blocks_[block].rows : first_list;
  return range;
}

void DeviceRowOrder::put_tasks(const Batch& batch, ocl::Mailbox& mail) {
  // Tasks that read the same column run side by side, and so share it in the cache.
  std::vector<u32> by_column(batch.partitions.size());
  std::iota(by_column.begin(), by_column.end(), 0);
  std::ranges::sort(by_column, {},
                    [&](u32 job) { return batch.partitions[job].rule.place.bit_offset; });
  std::vector<PartitionTask> tasks;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    tasks.clear();
    u32 groups = 0;
    for (const u32 index : by_column) {
      const PartitionJob& job = batch.partitions[index];
      const RowRange rows = ranges_[block][job.node];
      tasks.push_back({groups, index, job.rule, rows, target_of(block, job).list});
      groups += ceil_div(rows.end - rows.begin, kernel_.group_size * kPartitionRowsPerItem);
    }
    tasks_[block] = {mail.put(tasks), static_cast<u32>(tasks.size()), groups};
  }
}

u32 DeviceRowOrder::put_cursors(const Batch& batch, ocl::Mailbox& mail) {
  for (u32& offset : cursors_)
    offset = mail.put_zeros(batch.partitions.size() * sizeof(PartitionCursor));
  return cursors_[0];
}

void DeviceRowOrder::launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail,
                            u32 bitsets, const TaskList& clears, const ocl::Buffer& pool,
                            u32 entries) {
  const TaskList& tasks = tasks_[index];
  block.run_with_bins(queue_, kernel_, tasks.groups + (index == 0 ? clears.groups : 0),
                      mail.buffer(), tasks.offset, tasks.count, tasks.groups, cursors_[index],
                      bitsets, clears.offset, clears.count, buffers_[index], pool, entries);
}

void DeviceRowOrder::read_cursors(const Batch& batch, const ocl::Mailbox& mail) {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    ranges_[block].resize(batch.nodes);
    const PartitionCursor* cursor = mail.at<PartitionCursor>(cursors_[block]);
    for (const PartitionJob& job : batch.partitions) {
      const RowRange whole = target_of(block, job);
      const u32 middle = whole.begin + cursor++->lefts;
      ranges_[block][job.left_child] = {whole.list, whole.begin, middle};
      ranges_[block][job.left_child + 1] = {whole.list, middle, whole.end};
    }
  }
}

}  // namespace ramet
