#include "predict/predictor.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/log.h"
#include "common/parallel.h"

namespace ramet {
namespace {

std::span<const Tree> chosen_trees(const Model& model, const Config& config) {
  const size_t first =
      std::min<size_t>(std::max(config.start_iteration_predict, 0), model.rounds());
  size_t rounds = model.rounds() - first;
  if (config.num_iteration_predict > 0)
    rounds = std::min<size_t>(rounds, config.num_iteration_predict);
  return std::span(model.trees).subspan(first * model.outputs, rounds * model.outputs);
}

}  // namespace

Predictor::Predictor(const Model& model, const Config& config)
    : model_(model),
      coder_(model.schema),
      link_(model.link()),
      trees_(chosen_trees(model, config)),
      wants_leaves_(config.predict_leaf_index),
      wants_raw_(config.predict_raw_score),
      checks_shape_(!config.predict_disable_shape_check),
      cell_of_feature_(model.schema.features, kUnused) {
  if (model.averages_rounds && !trees_.empty()) {
    link_.scale = static_cast<double>(model.outputs) / static_cast<double>(trees_.size());
  }
  if (config.device_type == "gpu" || config.device_type == "opencl") {
    log(LogLevel::kWarning, "device_type={} applies to training; prediction runs on the CPU",
        config.device_type);
  }
  for (const Tree& tree : trees_) {
    for (const TreeNode& node : tree.nodes) cell_of_feature_[node.feature] = 0;
    for (const LinearTerms& terms : tree.linear) {
      for (const i32 feature : terms.features) cell_of_feature_[feature] = 0;
    }
  }
  for (u32 feature = 0; feature < cell_of_feature_.size(); ++feature) {
    if (cell_of_feature_[feature] == kUnused) continue;
    cell_of_feature_[feature] = used_features_.size();
    used_features_.push_back(feature);
  }
}

size_t Predictor::values_per_row() const { return wants_leaves_ ? trees_.size() : model_.outputs; }

void Predictor::predict_row(const double* cells, double* results) const {
  const auto value_of = [&](i32 feature) { return cells[cell_of_feature_[feature]]; };
  if (wants_leaves_) {
    for (const Tree& tree : trees_) *results++ = static_cast<double>(tree.leaf_of(value_of));
    return;
  }
  const std::span scores(results, model_.outputs);
  std::ranges::fill(scores, 0);
  for (const Tree* tree = trees_.data(); tree != trees_.data() + trees_.size();) {
    for (double& score : scores) {
      score += tree->leaf_value(tree->leaf_of(value_of), value_of);
      ++tree;
    }
  }
  if (wants_raw_) return;
  const SoftmaxBase base = softmax_base(link_, {results, 1});
  for (double& score : scores) score = apply_link(link_, base, score);
}

void Predictor::predict_sparse(const RowBatch& batch, double* results) const {
  SparseRows rows;
  coder_.read_sparse(batch, rows);
  std::vector<double> zeros;
  zeros.reserve(used_features_.size());
  for (const u32 feature : used_features_) zeros.push_back(coder_.encode(feature, 0));
  std::vector<double> cells = zeros;
  for (size_t row = 0; row < batch.rows(); ++row, results += values_per_row()) {
    const auto for_each_cell = [&](const auto& visit) {
      for (u32 i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
        const u32 column = rows.columns[i];
        if (column < cell_of_feature_.size() && cell_of_feature_[column] != kUnused) {
          visit(cell_of_feature_[column], rows.values[i]);
        }
      }
    };
    for_each_cell([&](u32 cell, double value) { cells[cell] = value; });
    predict_row(cells.data(), results);
    for_each_cell([&](u32 cell, double) { cells[cell] = zeros[cell]; });
  }
}

void Predictor::predict(const RowBatch& batch, std::span<const size_t> columns,
                        double* results) const {
  if (batch.is_sparse()) return predict_sparse(batch, results);
  constexpr size_t kRowsAtOnce = 64;
  const size_t width = used_features_.size();
  std::vector<double> cells(std::min(kRowsAtOnce, batch.rows()) * width);
  std::vector<double> values;
  for (size_t first = 0; first < batch.rows(); first += kRowsAtOnce) {
    values.resize(std::min(kRowsAtOnce, batch.rows() - first));
    for (size_t cell = 0; cell < width; ++cell) {
      const u32 feature = used_features_[cell];
      if (columns[feature] == kNoColumn) continue;
      coder_.read(batch, feature, columns[feature], first, values);
      for (size_t row = 0; row < values.size(); ++row) cells[row * width + cell] = values[row];
    }
    for (size_t row = 0; row < values.size(); ++row, results += values_per_row()) {
      predict_row(cells.data() + row * width, results);
    }
  }
}

void Predictor::predict(const MatrixView& matrix, double* results) const {
  const size_t features = model_.schema.features;
  if (matrix.columns != features && checks_shape_) {
    fail(ErrorKind::kData, "the matrix has {} columns, but the model has {} features",
         matrix.columns, features);
  }
  std::vector<size_t> columns(std::min(features, matrix.columns));
  std::iota(columns.begin(), columns.end(), 0);
  columns.resize(features, kNoColumn);
  const RowBatches batches = matrix_batches(matrix);
  parallel_for(batches.size(), [&](size_t i) {
    predict(*batches[i], columns, results + i * batches[0]->rows() * values_per_row());
  });
}

}  // namespace ramet
