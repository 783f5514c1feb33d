#pragma once

#include <array>

#include "io/token_lists.h"
#include "presets/label_view.h"

namespace ramet {

// Ridge regression by conjugate gradients, for all fits of a LabelView at once. Sums over rows are
// of integers, so the result is the same at any number of threads and ranks.
//
// Each time that `entries` lists column j for row i, it adds row_scales[i] * column_scales[j] to
// that cell of the matrix. All three must outlive this.
class SparseRidge {
 public:
  using Fits = std::array<double, LabelView::kFits>;

  SparseRidge(const TokenLists& entries, std::span<const double> row_scales,
              std::span<const double> column_scales, Collective& collective)
      : entries_(entries),
        row_scales_(row_scales),
        column_scales_(column_scales),
        collective_(collective) {}

  // The weights of each column. Fit k leaves out the rows whose `fit_of` is k.
  std::vector<Fits> solve(std::span<const WeightedValue> responses, std::span<const u8> fit_of,
                          double penalty) const;

 private:
  // The transposed matrix times a value for each row. `bound` is above the sum of the sizes of any
  // column's terms, before its scale.
  template <typename ValueOf>
  std::vector<Fits> sum_by_column(std::span<const u8> fit_of, double bound,
                                  const ValueOf& value_of) const;

  const TokenLists& entries_;
  std::span<const double> row_scales_;
  std::span<const double> column_scales_;
  Collective& collective_;
};

}  // namespace ramet
