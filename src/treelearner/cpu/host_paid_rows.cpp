#include "treelearner/cpu/host_paid_rows.h"

#include "common/parallel.h"
#include "math/paid_features.h"

namespace ramet {

void HostPaidRows::catch_up(const Payments& payments, const Dataset& data) {
  const size_t words = payments.words();
  if (payments_.get() != &payments) {
    payments_ = payments.shared_from_this();
    paid_trees_ = 0;
    bits_.assign(data.rows * words, 0);
  }
  for (; paid_trees_ < payments.trees.size(); ++paid_trees_) {
    const Payments::PaidTree& tree = payments.trees[paid_trees_];
    parallel_ranges(data.rows, 4096, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        pay_for_path(tree.routed.nodes.data(), tree.routed.bitsets.data(), tree.node_bits.data(),
                     data.bin_rows(), row, &bits_[row * words]);
      }
    });
  }
}

std::vector<i64> HostPaidRows::count_unpaid(const Payments& payments, const Dataset& data,
                                            const Batch& batch, const RowOrder& order) {
  catch_up(payments, data);
  const size_t words = payments.words();
  std::vector<i64> unpaid(batch.searches.size() * words * 32);
  parallel_for(batch.searches.size() * words, [&](size_t task) {
    const RowSpan rows = order.rows_of(batch.searched_nodes[task / words]);
    std::array<u32, 32> counts{};
    for (size_t i = 0; i < rows.size; ++i) {
      const u32 lacking = ~bits_[rows[i] * words + task % words];
      for (u32 bit = 0; bit < 32; ++bit) counts[bit] += (lacking & 1U << bit) != 0 ? 1 : 0;
    }
    std::ranges::copy(counts, &unpaid[task * 32]);
  });
  return unpaid;
}

}  // namespace ramet
