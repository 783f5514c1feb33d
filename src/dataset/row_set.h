#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace ramet {

// Some rows of a dataset, in order, without a copy of their bins. A row's *rank* is its place in
// the set. Training on a set gives the model that training on a copy of its rows would.
//
// Copies of a RowSet share its contents, and only they are equal to it.
class RowSet {
 public:
  // All rows.
  explicit RowSet(std::shared_ptr<const Dataset> data) : data_(std::move(data)) {}
  // Each rank gives its own rows, in increasing order. They may repeat.
  RowSet(std::shared_ptr<const Dataset> data, std::vector<u32> rows, Collective& collective);

  bool operator==(const RowSet&) const = default;

  const std::shared_ptr<const Dataset>& data() const { return data_; }
  bool is_whole() const { return !part_; }
  bool has_repeats() const { return part_ && part_->has_repeats; }
  size_t size() const { return part_ ? part_->rows.size() : data_->rows; }
  u32 operator[](size_t rank) const { return part_ ? part_->rows[rank] : rank; }
  // Empty if the set is whole.
  std::span<const u32> list() const { return part_ ? part_->rows : std::span<const u32>(); }
  // Among the set's rows on all shards.
  u64 first_rank() const { return part_ ? part_->first_rank : data_->first_row; }
  // By rank.
  const Targets& targets() const { return part_ ? part_->targets : data_->targets; }

  // The same rows as a dataset of their own. It is made at the first call.
  std::shared_ptr<const Dataset> as_dataset() const;

  // From a value for each row of the dataset to one for each rank, and back. There may be several
  // outputs, one after another.
  template <typename Value>
  void gather(std::span<const Value> by_row, std::span<Value> by_rank) const {
    for_each_place(by_rank.size(), [&](size_t rank, size_t row) { by_rank[rank] = by_row[row]; });
  }
  template <typename Value>
  void scatter(std::span<const Value> by_rank, std::span<Value> by_row) const {
    for_each_place(by_rank.size(), [&](size_t rank, size_t row) { by_row[row] = by_rank[rank]; });
  }

 private:
  struct Part {
    std::vector<u32> rows;
    u64 first_rank = 0;
    bool has_repeats = false;
    Targets targets;
    std::once_flag is_copied;
    std::shared_ptr<const Dataset> copy;
  };

  template <typename Visit>
  void for_each_place(size_t values, const Visit& visit) const {
    for (size_t output = 0; output * size() < values; ++output) {
      for (size_t rank = 0; rank < size(); ++rank)
        visit(output * size() + rank, output * data_->rows + (*this)[rank]);
    }
  }

  std::shared_ptr<const Dataset> data_;
  std::shared_ptr<Part> part_;
};

}  // namespace ramet
