#pragma once

#include "common/parallel.h"
#include "features/feature_reader.h"
#include "io/column_view.h"
#include "predict/compiled_model.h"

namespace ramet {

// Rows in host memory that a model is to be applied to.
class HostRows {
 public:
  // The batches are prepared. Without a `coder`, they have their categories as codes too. `columns`
  // gives each feature's column in them; one with none reads as 0.
  HostRows(const CompiledModel& model, RowBatches batches, std::span<const size_t> columns,
           const CategoryCoder* coder);

  HostRows(HostRows&&) = default;

  size_t size() const { return starts_.back(); }
  // Fills the first lanes of a block. The workers of one parallel_for may call it at once.
  void write_block(size_t first, size_t rows, u8* block);
  // Sets scores[i * step] to the margin of row `first` + i.
  void read_margins(size_t output, size_t first, size_t rows, double* scores, size_t step) const;

  // Keeps them as the margins of all outputs.
  void set_offsets(std::vector<double> offsets);

  // A row for each row and a column for each output, if it has data.
  MatrixView margins;

 private:
  struct Entries {
    const RowBatch* of = nullptr;
    SparseRows rows;
  };
  void write_dense(const FeatureReader& reader, size_t first, size_t rows, u8* block,
                   size_t lane) const;
  void write_sparse(const RowBatch& batch, size_t first, size_t rows, u8* block, size_t lane);

  const CompiledModel& model_;
  RowBatches batches_;
  std::vector<size_t> starts_{0};
  std::vector<size_t> columns_;
  std::vector<std::optional<FeatureReader>>
      readers_;  // of each batch, unless they are read as sparse
  const CategoryCoder* coder_;
  std::shared_ptr<const std::vector<double>> offsets_;
  // For sparse batches.
  std::vector<u32> plan_columns_;  // for each column of the batches
  std::vector<u8> zeros_;          // a block of rows with no entries
  PerWorker<Entries> entries_;
};

}  // namespace ramet
