#pragma once

#include <span>
#include <vector>

#include "config/config.h"
#include "io/category_coder.h"
#include "io/matrix.h"
#include "model/model.h"

namespace ramet {

// Applies a model as the prediction parameters ask. Any number of threads may share one.
class Predictor {
 public:
  Predictor(const Model& model, const Config& config);

  size_t values_per_row() const;

  // `columns` gives each feature's column in the batch; a feature with none reads as 0.
  void predict(const RowBatch& batch, std::span<const size_t> columns, double* results) const;
  void predict(const MatrixView& matrix, double* results) const;

 private:
  // `cells` has a value for each used feature.
  void predict_row(const double* cells, double* results) const;
  void predict_sparse(const RowBatch& batch, double* results) const;

  const Model& model_;
  CategoryCoder coder_;
  Link link_;
  std::span<const Tree> trees_;
  bool wants_leaves_;
  bool wants_raw_;
  bool checks_shape_;
  static constexpr u32 kUnused = static_cast<u32>(-1);
  std::vector<u32> used_features_;
  std::vector<u32> cell_of_feature_;
};

// Streams `config.data` through the model into `config.output_result`. Returns the number of rows.
size_t predict_file(const Model& model, const Config& config);

}  // namespace ramet
