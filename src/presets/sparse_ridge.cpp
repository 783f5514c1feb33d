#include "presets/sparse_ridge.h"

#include "common/parallel.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

using Fits = SparseRidge::Fits;
constexpr size_t kFits = LabelView::kFits;

// Stopping this early only shrinks the weights of rare columns a little more.
constexpr int kIterations = 24;

Fits dot(std::span<const Fits> left, std::span<const Fits> right) {
  Fits sums{};
  for (size_t column = 0; column < left.size(); ++column) {
    for (size_t fit = 0; fit < kFits; ++fit) sums[fit] += left[column][fit] * right[column][fit];
  }
  return sums;
}

double ratio_or_zero(double above, double below) { return below > 0 ? above / below : 0; }

}  // namespace

template <typename ValueOf>
std::vector<Fits> SparseRidge::sum_by_column(std::span<const u8> fit_of, double bound,
                                             const ValueOf& value_of) const {
  using Totals = std::array<i64, kFits>;
  const double scale = integer_scale(bound);
  PerWorker<std::vector<Totals>> parts;
  parallel_ranges(row_scales_.size(), 4096, [&](size_t begin, size_t end) {
    std::vector<Totals>& totals = parts.local();
    totals.resize(column_scales_.size());
    for (size_t row = begin; row < end; ++row) {
      if (fit_of[row] == LabelView::kParts) continue;
      const Fits values = value_of(row);
      Totals terms{};
      for (size_t fit = 0; fit < kFits; ++fit)
        terms[fit] =
            fit == fit_of[row] ? 0 : static_cast<i64>(values[fit] * row_scales_[row] * scale);
      for (const u32 column : entries_[row]) {
        for (size_t fit = 0; fit < kFits; ++fit) totals[column][fit] += terms[fit];
      }
    }
  });
  std::vector<Totals> totals(column_scales_.size());
  parts.for_each([&](const std::vector<Totals>& part) {
    for (size_t column = 0; column < part.size(); ++column)
      std::ranges::transform(totals[column], part[column], totals[column].begin(), std::plus());
  });
  collective_.sum_records(std::span(totals));
  std::vector<Fits> sums(totals.size());
  for (size_t column = 0; column < sums.size(); ++column) {
    for (size_t fit = 0; fit < kFits; ++fit)
      sums[column][fit] = static_cast<double>(totals[column][fit]) / scale * column_scales_[column];
  }
  return sums;
}

std::vector<Fits> SparseRidge::solve(std::span<const WeightedValue> responses,
                                     std::span<const u8> fit_of, double penalty) const {
  const auto weighted_total = [&](const auto& term) {
    return sum_over_rows(responses.size(),
                         [&](size_t row) {
                           const double length =
                               static_cast<double>(entries_[row].size()) * row_scales_[row];
                           return responses[row].weight * length * term(row, length);
                         })
        .total(collective_);
  };
  const double squared_lengths = weighted_total([](size_t, double length) { return length; });
  std::vector<Fits> residuals = sum_by_column(
      fit_of, weighted_total([&](size_t row, double) { return std::abs(responses[row].value); }),
      [&](size_t row) {
        Fits values{};
        values.fill(responses[row].weight * responses[row].value);
        return values;
      });
  std::vector<Fits> weights(residuals.size());
  std::vector<Fits> direction = residuals;
  Fits norms = dot(residuals, residuals);

  for (int step = 0; step < kIterations; ++step) {
    std::vector<Fits> scaled = direction;
    double largest = 0;
    for (size_t column = 0; column < scaled.size(); ++column) {
      for (double& value : scaled[column])
        largest = std::max(largest, std::abs(value *= column_scales_[column]));
    }
    std::vector<Fits> product = sum_by_column(fit_of, largest * squared_lengths, [&](size_t row) {
      Fits values{};
      for (const u32 column : entries_[row]) {
        for (size_t fit = 0; fit < kFits; ++fit) values[fit] += scaled[column][fit];
      }
      for (double& value : values) value *= responses[row].weight * row_scales_[row];
      return values;
    });
    const auto for_each_weight = [&](const auto& visit) {
      for (size_t column = 0; column < weights.size(); ++column) {
        for (size_t fit = 0; fit < kFits; ++fit) visit(column, fit);
      }
    };
    for_each_weight([&](size_t column, size_t fit) {
      product[column][fit] += penalty * direction[column][fit];
    });
    const Fits curvatures = dot(direction, product);
    for_each_weight([&](size_t column, size_t fit) {
      const double length = ratio_or_zero(norms[fit], curvatures[fit]);
      weights[column][fit] += length * direction[column][fit];
      residuals[column][fit] -= length * product[column][fit];
    });
    const Fits old_norms = std::exchange(norms, dot(residuals, residuals));
    for_each_weight([&](size_t column, size_t fit) {
      direction[column][fit] = residuals[column][fit] +
                               ratio_or_zero(norms[fit], old_norms[fit]) * direction[column][fit];
    });
  }
  return weights;
}

}  // namespace ramet
