#include "predict/host_rows.h"

#include <algorithm>
#include <array>

namespace ramet {
namespace {

constexpr u32 kUnused = static_cast<u32>(-1);

}  // namespace

HostRows::HostRows(const CompiledModel& model, RowBatches batches, std::span<const size_t> columns,
                   const CategoryCoder* coder)
    : model_(model),
      batches_(std::move(batches)),
      columns_(columns.begin(), columns.end()),
      coder_(coder) {
  const CellPlan& plan = model.plan;
  const InputSchema& schema = model.request.model.schema;
  for (const auto& batch : batches_) starts_.push_back(starts_.back() + batch->rows());

  if (batches_.empty() || !batches_[0]->is_sparse() || !schema.derived.empty()) {
    readers_.resize(batches_.size());
    const auto make_reader = [&](size_t i) {
      readers_[i].emplace(schema, *batches_[i], columns_, coder);
    };
    parallel_ranges(batches_.size(), schema.reads_free_text() ? 1 : batches_.size() + 1,
                    [&](size_t begin, size_t end) {
                      for (size_t i = begin; i < end; ++i) make_reader(i);
                    });
    return;
  }
  zeros_.resize(plan.block_bytes);
  for (size_t place = 0; place < plan.features.size(); ++place) {
    const std::vector zeros(std::min<size_t>(kLanes, size()),
                            coder->encode(plan.features[place], 0));
    plan.store(place, zeros, zeros_.data(), 0);
    const size_t column = columns[plan.features[place]];
    if (column == kNoColumn) continue;
    plan_columns_.resize(std::max(plan_columns_.size(), column + 1), kUnused);
    plan_columns_[column] = place;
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
    if (readers_.empty()) {
      write_sparse(batch, skipped, count, block, lane);
    } else {
      write_dense(readers_[index].value(), skipped, count, block, lane);
    }
    lane += count;
  }
}

void HostRows::write_dense(const FeatureReader& reader, size_t first, size_t rows, u8* block,
                           size_t lane) const {
  std::array<double, kLanes> room;
  const std::span values(room.data(), rows);
  for (size_t column = 0; column < model_.plan.features.size(); ++column) {
    reader.read(model_.plan.features[column], first, values);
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
