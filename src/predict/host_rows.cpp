#include "predict/host_rows.h"

#include <algorithm>
#include <array>

namespace ramet {
namespace {

constexpr u32 kUnused = static_cast<u32>(-1);

}  // namespace

HostRows::HostRows(const CompiledModel& model, RowBatches batches, std::span<const size_t> columns,
                   const CategoryCoder* coder)
    : model_(model), batches_(std::move(batches)), coder_(coder) {
  const CellPlan& plan = model.plan;
  for (const auto& batch : batches_) starts_.push_back(starts_.back() + batch->rows());
  for (const u32 feature : plan.features) columns_.push_back(columns[feature]);
  if (batches_.empty() || !batches_[0]->is_sparse()) return;
  zeros_.resize(plan.block_bytes);
  for (size_t column = 0; column < columns_.size(); ++column) {
    const std::vector zeros(std::min<size_t>(kLanes, size()),
                            coder->encode(plan.features[column], 0));
    plan.store(column, zeros, zeros_.data(), 0);
    if (columns_[column] == kNoColumn) continue;
    plan_columns_.resize(std::max(plan_columns_.size(), columns_[column] + 1), kUnused);
    plan_columns_[columns_[column]] = column;
  }
}

void HostRows::set_offsets(std::vector<double> offsets) {
  offsets_ = std::make_shared<std::vector<double>>(std::move(offsets));
  margins = {offsets_->data(), kFloat64, offsets_->size(), 1, sizeof(double), 0};
}

void HostRows::write_block(size_t first, size_t rows, u8* block) {
  std::ranges::copy(zeros_, block);
  size_t index = std::ranges::upper_bound(starts_, first) - starts_.begin() - 1;
  for (size_t lane = 0; lane < rows; ++index) {
    const RowBatch& batch = *batches_[index];
    const size_t skipped = first + lane - starts_[index];
    const size_t count = std::min(rows - lane, batch.rows() - skipped);
    if (batch.is_sparse()) {
      write_sparse(batch, skipped, count, block, lane);
    } else {
      write_dense(batch, skipped, count, block, lane);
    }
    lane += count;
  }
}

void HostRows::write_dense(const RowBatch& batch, size_t first, size_t rows, u8* block,
                           size_t lane) const {
  std::array<double, kLanes> room;
  const std::span values(room.data(), rows);
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column] == kNoColumn) {
      std::ranges::fill(values, 0);
    } else if (coder_ == nullptr) {
      batch.read_numbers(columns_[column], first, values);
    } else {
      coder_->read(batch, model_.plan.features[column], columns_[column], first, values);
    }
    model_.plan.store(column, values, block, lane);
  }
}

void HostRows::write_sparse(const RowBatch& batch, size_t first, size_t rows, u8* block,
                            size_t lane) {
  Entries& entries = entries_.local();
  if (std::exchange(entries.of, &batch) != &batch) coder_->read_sparse(batch, entries.rows);
  const SparseRows& sparse = entries.rows;
  for (size_t row = 0; row < rows; ++row) {
    for (u32 i = sparse.starts[first + row]; i < sparse.starts[first + row + 1]; ++i) {
      const u32 column = sparse.columns[i];
      if (column < plan_columns_.size() && plan_columns_[column] != kUnused)
        model_.plan.store(plan_columns_[column], {&sparse.values[i], 1}, block, lane + row);
    }
  }
}

void HostRows::read_margins(size_t output, size_t first, size_t rows, double* scores,
                            size_t step) const {
  for (size_t row = 0; row < rows; ++row) {
    scores[row * step] = 0;
    if (margins.data != nullptr) margins.column(output).read(first + row, {&scores[row * step], 1});
  }
}

}  // namespace ramet
