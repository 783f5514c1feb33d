#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "common/function_ref.h"
#include "dataset/row_set.h"
#include "treelearner/batch.h"
#include "treelearner/cpu/column_bins.h"

namespace ramet {

// Rows in increasing order: a list, or with no list a range.
struct RowSpan {
  u32 operator[](size_t i) const { return list == nullptr ? first + i : list[first + i]; }
  RowSpan part(size_t begin, size_t end) const {
    return {list, static_cast<u32>(first + begin), static_cast<u32>(end - begin)};
  }

  // Those from row `low` up to row `high`.
  RowSpan within(u32 low, u32 high) const {
    const auto count_below = [&](u32 row) -> size_t {
      if (list == nullptr) return std::clamp(row, first, first + size) - first;
      return std::lower_bound(list + first, list + first + size, row) - (list + first);
    };
    return part(count_below(low), count_below(high));
  }

  const u32* list = nullptr;
  u32 first = 0;
  u32 size = 0;
};

// Which rows each node has. A partition keeps their order, so that later reads go forwards.
class RowOrder {
 public:
  // `rows` must outlive it.
  RowOrder(const RowSet& rows, size_t trees);

  // The quickest way to read one feature of many rows.
  BinRows by_column() const { return bins_; }

  // Of the row set, and then the rest of the dataset's.
  RowSpan all_rows() const { return all_; }
  RowSpan other_rows() const { return {others_.data(), 0, static_cast<u32>(others_.size())}; }

  // Roots have only the chosen rows from now on, or all again.
  void sample(FunctionRef<bool(u32 row, u32 rank)> is_chosen);
  void take_all_rows() { root_ = all_; }
  RowSpan unsampled_rows() const { return {bag_.data(), root_.size, all_.size - root_.size}; }

  void start_trees(size_t trees) {
    nodes_.assign(trees, root_);
    left_out_.assign(trees, {});
  }
  // Takes rows out of one tree's root, for this round.
  void narrow_root(size_t tree, FunctionRef<bool(u32 row)> is_kept);
  RowSpan left_out_of(size_t tree) const { return left_out_[tree]; }
  void partition(const Batch& batch);
  RowSpan rows_of(size_t node) const { return nodes_[node]; }

 private:
  // Rows to be sorted into `target`, at the same positions, with those that go left first.
  struct Sorting {
    RowSpan rows;
    u32* scratch;
    u32* target;
    size_t lefts = 0;
  };
  static void sort_stably(std::span<Sorting> sortings,
                          FunctionRef<size_t(size_t sorting, RowSpan rows, u32* out)> split);

  // Writes the rows that go left from the front of `out` and the others from its back, and returns
  // how many went left.
  size_t split_rows(const SplitRule& rule, const u32* bitsets, RowSpan rows, u32* out) const;
  size_t split_by_sparse(const SplitRule& rule, const u32* bitsets, RowSpan rows, u32* out) const;

  std::shared_ptr<const ColumnBins> columns_;
  BinRows bins_;
  RowSpan all_;
  std::vector<u32> others_;
  HostBuffer<u32> order_;
  HostBuffer<u32> scratch_;
  HostBuffer<u32> bag_;
  RowSpan root_;
  std::vector<RowSpan> nodes_;
  std::vector<RowSpan> left_out_;
};

}  // namespace ramet
