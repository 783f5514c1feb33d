#pragma once

#include <cmath>
#include <vector>

#include "common/error.h"
#include "io/column_view.h"
#include "math/fixed_point.h"

namespace ramet {

inline void require_gradient_shape(const MatrixView& matrix, std::string_view name, size_t rows,
                                   size_t outputs) {
  if (matrix.rows != rows || matrix.columns != outputs)
    fail(ErrorKind::kArgument, "{} must have {} rows and {} columns", name, rows, outputs);
}

// From a caller's matrices, with a column for each output, to what Member::set_gradients takes.
inline std::vector<GradientPair> read_gradient_pairs(const MatrixView& gradients,
                                                     const MatrixView& hessians, size_t rows,
                                                     size_t outputs) {
  std::vector<GradientPair> pairs(rows * outputs);
  std::vector<double> values(rows);
  const auto read = [&](const MatrixView& matrix, std::string_view name,
                        float GradientPair::*field) {
    require_gradient_shape(matrix, name, rows, outputs);
    for (size_t output = 0; output < outputs; ++output) {
      matrix.column(output).read(0, values);
      for (size_t row = 0; row < rows; ++row) {
        if (!std::isfinite(values[row]))
          fail(ErrorKind::kData, "{}: row {} is {}", name, row, values[row]);
        pairs[output * rows + row].*field = storable(values[row]);
      }
    }
  };
  read(gradients, "gradients", &GradientPair::gradient);
  read(hessians, "hessians", &GradientPair::hessian);
  return pairs;
}

}  // namespace ramet
