#include "treelearner/cpu/row_order.h"

#include <algorithm>
#include <array>

#include "common/parallel.h"

namespace ramet {
namespace {

// Both ends are written each time, since a branch on the side would be unpredictable.
template <typename IsLeft>
size_t split_with(RowSpan rows, u32* out, const IsLeft& is_left) {
  u32* left = out;
  u32* right = out + rows.size;
  const auto place = [&](u32 row) {
    const size_t goes = is_left(row);
    *left = row;
    right[-1] = row;
    left += goes;
    right -= 1 - goes;
  };
  if (rows.list == nullptr) {
    for (u32 row = rows.first; row < rows.first + rows.size; ++row) place(row);
  } else {
    for (const u32 row : std::span(rows.list + rows.first, rows.size)) place(row);
  }
  return left - out;
}

}  // namespace

RowOrder::RowOrder(const Dataset& data, size_t trees)
    : data_(data), bins_(data.bin_rows()), order_(trees * data.rows), scratch_(trees * data.rows) {
  if (data.layout.is_worth_transposing()) transpose_records();
  if (data.layout.sparse_values > 0) transpose_sparse_values();
}

void RowOrder::transpose_records() {
  const size_t width = data_.layout.record_bytes;
  const size_t used = data_.layout.used_bytes;
  columns_ = HostBuffer<u8>(used * data_.rows);
  parallel_ranges(data_.rows, 1024, [&](size_t begin, size_t end) {
    for (size_t byte = 0; byte < used; ++byte) {
      const u8* from = data_.records.data() + byte;
      u8* to = &columns_[byte * data_.rows];
      for (size_t row = begin; row < end; ++row) to[row] = from[row * width];
    }
  });
  bins_.dense = columns_.data();
  bins_.row_step = 1;
  bins_.byte_step = data_.rows;
}

void RowOrder::transpose_sparse_values() {
  value_starts_.resize(data_.layout.sparse_values + 2);
  for (const u32 value : data_.sparse_values) ++value_starts_[value + 2];
  for (size_t i = 1; i < value_starts_.size(); ++i) value_starts_[i] += value_starts_[i - 1];
  value_rows_ = HostBuffer<u32>(data_.sparse_values.size());
  for (u32 row = 0; row < data_.rows; ++row) {
    for (u64 i = data_.sparse_starts[row]; i < data_.sparse_starts[row + 1]; ++i) {
      value_rows_[value_starts_[data_.sparse_values[i] + 1]++] = row;
    }
  }
}

void RowOrder::start_trees(size_t trees) {
  nodes_.assign(trees, {nullptr, 0, static_cast<u32>(data_.rows)});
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
    const u32* end = value_rows_.data() + value_starts_[value + 1];
    for (const u32* row = std::lower_bound(value_rows_.data() + value_starts_[value], end, lowest);
         row != end && *row <= highest; ++row) {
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
  if (place.bits == 16 || rows.size < 256) {
    return split_with(
        rows, out, [&](u32 row) { return goes_left(rule, bitsets, read_bin(bins_, place, row)); });
  }
  std::array<u8, 256> side_of_byte;
  for (u32 byte = 0; byte < side_of_byte.size(); ++byte) {
    const u32 bin = bin_of_value(place, byte >> place.bit_offset % 8 & ((1U << place.bits) - 1));
    side_of_byte[byte] = static_cast<u8>(bin < place.bins && goes_left(rule, bitsets, bin));
  }
  const u8* column = bins_.dense + place.bit_offset / 8 * bins_.byte_step;
  const size_t step = bins_.row_step;
  return split_with(rows, out, [&](u32 row) { return side_of_byte[column[row * step]]; });
}

void RowOrder::partition(const Batch& batch) {
  struct Piece {
    const PartitionJob* job;
    RowSpan rows;
    size_t lefts = 0;
    size_t left_target = 0;
    size_t right_target = 0;
  };
  constexpr size_t kRowsPerPiece = 16384;
  std::vector<Piece> pieces;
  for (const PartitionJob& job : batch.partitions) {
    const RowSpan rows = nodes_[job.node];
    for (size_t begin = 0; begin < rows.size; begin += kRowsPerPiece) {
      pieces.push_back(
          {&job, rows.part(begin, std::min<size_t>(rows.size, begin + kRowsPerPiece))});
    }
  }
  const auto scratch_of = [&](const Piece& piece) {
    return &scratch_[piece.job->tree * data_.rows + piece.rows.first];
  };
  parallel_for(pieces.size(), [&](size_t i) {
    pieces[i].lefts =
        split_rows(pieces[i].job->rule, batch.words.data(), pieces[i].rows, scratch_of(pieces[i]));
  });

  nodes_.resize(batch.nodes);
  auto first = pieces.begin();
  for (const PartitionJob& job : batch.partitions) {
    const auto end =
        std::find_if(first, pieces.end(), [&](const Piece& piece) { return piece.job != &job; });
    const RowSpan whole{&order_[job.tree * data_.rows], nodes_[job.node].first,
                        nodes_[job.node].size};
    size_t target = whole.first;
    for (auto piece = first; piece != end; target += piece++->lefts) piece->left_target = target;
    nodes_[job.left_child] = whole.part(0, target - whole.first);
    nodes_[job.left_child + 1] = whole.part(target - whole.first, whole.size);
    for (; first != end; target += first->rows.size - first->lefts, ++first)
      first->right_target = target;
  }
  parallel_for(pieces.size(), [&](size_t i) {
    const Piece& piece = pieces[i];
    const u32* from = scratch_of(piece);
    u32* order = &order_[piece.job->tree * data_.rows];
    std::copy_n(from, piece.lefts, order + piece.left_target);
    std::reverse_copy(from + piece.lefts, from + piece.rows.size, order + piece.right_target);
  });
}

}  // namespace ramet
