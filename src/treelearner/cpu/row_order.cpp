#include "treelearner/cpu/row_order.h"

#include <algorithm>
#include <array>

#include "common/parallel.h"
#include "treelearner/cpu/split_rows.h"

namespace ramet {
RowOrder::RowOrder(const RowSet& rows, size_t trees)
    : columns_(ColumnBins::of(*rows.data())),
      bins_(columns_->bins()),
      all_{rows.list().data(), 0, static_cast<u32>(rows.size())},
      order_(trees * rows.size()),
      scratch_(trees * rows.size()),
      root_(all_) {
  if (rows.is_whole()) return;
  for (u32 row = 0, rank = 0; row < rows.data()->rows; ++row) {
    if (rank < all_.size && all_[rank] == row) {
      ++rank;
    } else {
      others_.push_back(row);
    }
  }
}

size_t RowOrder::split_by_sparse(const SplitRule& rule, const u32* bitsets, RowSpan rows,
                                 u32* out) const {
  const FeaturePlace& place = rule.place;
  const u32 lowest = rows[0];
  const u32 highest = rows[rows.size - 1];
  if (rows.size * size_t{1024} < highest - lowest) {
    return split_with(
        rows, out, [&](u32 row) { return goes_left(rule, bitsets, read_bin(bins_, place, row)); });
  }
  // Marks the few rows that do not go the way of the zeros.
  const bool zeros_left = goes_left(rule, bitsets, place.implied_bin);
  std::vector<u64> marks((highest - lowest) / 64 + 1, zeros_left ? ~u64{0} : 0);
  for (u32 value = place.first_value; value < place.first_value + place.bins - 1; ++value) {
    if (goes_left(rule, bitsets, bin_of_value(place, value)) == zeros_left) continue;
    const std::span<const u32> listed = columns_->rows_with(value);
    for (auto row = std::ranges::lower_bound(listed, lowest);
         row != listed.end() && *row <= highest; ++row) {
      marks[(*row - lowest) / 64] ^= u64{1} << (*row - lowest) % 64;
    }
  }
  return split_with(rows, out,
                    [&](u32 row) { return marks[(row - lowest) / 64] >> (row - lowest) % 64 & 1; });
}

size_t RowOrder::split_rows(const SplitRule& rule, const u32* bitsets, RowSpan rows,
                            u32* out) const {
  const FeaturePlace& place = rule.place;
  if (place.bits == kSparseBits) return split_by_sparse(rule, bitsets, rows, out);
  if (!fits_byte(place) || rows.size < 256) {
    return split_with(
        rows, out, [&](u32 row) { return goes_left(rule, bitsets, read_bin(bins_, place, row)); });
  }
  std::array<u8, 256> side_of_byte;
  for (u32 byte = 0; byte < side_of_byte.size(); ++byte)
    side_of_byte[byte] = static_cast<u8>(byte_goes_left(rule, bitsets, byte));
  const u8* column = first_byte_of(bins_, place);
  const size_t step = bins_.row_step;
  return split_with(rows, out, [&](u32 row) { return side_of_byte[column[row * step]]; });
}

void RowOrder::sort_stably(std::span<Sorting> sortings,
                           FunctionRef<size_t(size_t, RowSpan, u32*)> split) {
  struct Piece {
    size_t sorting;
    RowSpan rows;
    size_t lefts = 0;
    size_t lefts_before = 0;
  };
  constexpr size_t kRowsPerPiece = 16384;
  std::vector<Piece> pieces;
  for (size_t i = 0; i < sortings.size(); ++i) {
    const RowSpan rows = sortings[i].rows;
    for (size_t begin = 0; begin < rows.size; begin += kRowsPerPiece) {
      pieces.push_back({i, rows.part(begin, std::min<size_t>(rows.size, begin + kRowsPerPiece))});
    }
  }
  parallel_for(pieces.size(), [&](size_t i) {
    Piece& piece = pieces[i];
    piece.lefts =
        split(piece.sorting, piece.rows, sortings[piece.sorting].scratch + piece.rows.first);
  });
  for (Piece& piece : pieces) {
    piece.lefts_before = sortings[piece.sorting].lefts;
    sortings[piece.sorting].lefts += piece.lefts;
  }
  parallel_for(pieces.size(), [&](size_t i) {
    const Piece& piece = pieces[i];
    const Sorting& sorting = sortings[piece.sorting];
    const u32* from = sorting.scratch + piece.rows.first;
    std::copy_n(from, piece.lefts, sorting.target + sorting.rows.first + piece.lefts_before);
    std::reverse_copy(from + piece.lefts, from + piece.rows.size,
                      sorting.target + piece.rows.first + (sorting.lefts - piece.lefts_before));
  });
}

void RowOrder::sample(FunctionRef<bool(u32, u32)> is_chosen) {
  if (bag_.empty()) bag_ = HostBuffer<u32>(all_.size);
  Sorting all{all_, scratch_.data(), bag_.data()};
  sort_stably({&all, 1}, [&](size_t, RowSpan rows, u32* out) {
    u32 rank = rows.first;
    return split_with(rows, out, [&](u32 row) { return is_chosen(row, rank++); });
  });
  root_ = {bag_.data(), 0, static_cast<u32>(all.lefts)};
}

void RowOrder::narrow_root(size_t tree, FunctionRef<bool(u32)> is_kept) {
  Sorting root{root_, scratch_.data(), order_.data() + tree * all_.size};
  sort_stably({&root, 1},
              [&](size_t, RowSpan rows, u32* out) { return split_with(rows, out, is_kept); });
  const RowSpan whole{root.target, 0, root_.size};
  nodes_[tree] = whole.part(0, root.lefts);
  left_out_[tree] = whole.part(root.lefts, whole.size);
}

void RowOrder::partition(const Batch& batch) {
  std::vector<Sorting> sortings;
  for (const PartitionJob& job : batch.partitions) {
    sortings.push_back({nodes_[job.node], scratch_.data() + size_t{job.tree} * all_.size,
                        order_.data() + size_t{job.tree} * all_.size});
  }
  sort_stably(sortings, [&](size_t i, RowSpan rows, u32* out) {
    return split_rows(batch.partitions[i].rule, batch.words.data(), rows, out);
  });
  nodes_.resize(batch.nodes);
  for (size_t i = 0; i < sortings.size(); ++i) {
    const RowSpan whole{sortings[i].target, sortings[i].rows.first, sortings[i].rows.size};
    nodes_[batch.partitions[i].left_child] = whole.part(0, sortings[i].lefts);
    nodes_[batch.partitions[i].left_child + 1] = whole.part(sortings[i].lefts, whole.size);
  }
}

}  // namespace ramet
