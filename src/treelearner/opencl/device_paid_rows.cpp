#include "treelearner/opencl/device_paid_rows.h"

namespace ramet {

DevicePaidRows::DevicePaidRows(ocl::Queue& queue, const DeviceBins& blocks,
                               const Payments& payments)
    : queue_(queue),
      blocks_(blocks),
      payments_(payments.shared_from_this()),
      words_(payments.words()) {
  for (const RowBlock& block : blocks)
    bits_.push_back(queue.upload(std::vector<u32>(size_t{block.rows} * words_)));
}

void DevicePaidRows::catch_up(ocl::Mailbox& mail) {
  for (; paid_trees_ < payments_->trees.size(); ++paid_trees_) {
    const Payments::PaidTree& tree = payments_->trees[paid_trees_];
    const ocl::Kernel kernel = queue_.kernel("paid_features.cl", "pay_for_tree");
    mail.clear();
    const u32 nodes_at = mail.put(tree.routed.nodes);
    const u32 bitsets_at = mail.put(tree.routed.bitsets);
    const u32 node_bits_at = mail.put(tree.node_bits);
    mail.send();
    blocks_.visit_bins([&](size_t index, const RowBlock& block) {
      block.run_with_bins(queue_, kernel, ceil_div(block.rows, kernel.group_size), mail.buffer(),
                          nodes_at, bitsets_at, node_bits_at, bits_[index], words_, block.rows);
    });
  }
}

std::vector<i64> DevicePaidRows::count_unpaid(const Batch& batch, const DeviceRowOrder& order,
                                              ocl::Mailbox& mail) {
  catch_up(mail);
  const ocl::Kernel kernel = queue_.kernel("paid_features.cl", "count_unpaid");
  const size_t bits = size_t{words_} * 32;
  const size_t counts = batch.searches.size() * bits;
  mail.clear();
  const u32 counts_at = mail.put_zeros(counts * sizeof(i64));
  std::vector<TaskList> lists;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    std::vector<UnpaidTask> tasks;
    u32 groups = 0;
    for (const u32 node : batch.searched_nodes) {
      const RowRange rows = order.rows_of(block, batch.member, node);
      tasks.push_back(
          {groups, static_cast<u32>(counts_at + tasks.size() * bits * sizeof(i64)), rows});
      groups += ceil_div(rows.end - rows.begin, kernel.group_size * kUnpaidRowsPerItem);
    }
    lists.push_back({mail.put(tasks), static_cast<u32>(tasks.size()), groups});
  }
  mail.send();
  for (size_t block = 0; block < blocks_.size(); ++block) {
    queue_.run(kernel, lists[block].groups, mail.buffer(), lists[block].offset, lists[block].count,
               order.buffer(block), bits_[block], words_);
  }
  mail.receive(counts_at);
  return {mail.at<i64>(counts_at), mail.at<i64>(counts_at) + counts};
}

}  // namespace ramet
