#pragma once

#include <functional>

#include "treelearner/leaf_sums.h"

namespace ramet {

// For each leaf, its rows in no particular order.
using LeafRows = std::vector<std::vector<u32>>;

class HostLeafSums final : public LeafSums {
 public:
  using RawColumn = std::function<const double*(size_t feature)>;

  // Those of the spans that are used must have an item for each row. Under vector leaves, they have
  // those of all outputs.
  HostLeafSums(LeafRows rows, std::span<const Residual> residuals,
               std::span<const GradientPair> pairs, RawColumn raw_column)
      : rows_(std::move(rows)),
        residuals_(residuals),
        pairs_(pairs),
        raw_column_(std::move(raw_column)) {}

  std::vector<double> find_percentiles(std::span<const PercentileRule> rules,
                                       Collective& collective) override;
  std::vector<Sums> sum_outputs(std::span<const FixedScale> scales) override;
  std::vector<u32> find_exponents(std::span<const LeafEquations> leaves) override;
  std::vector<WideSum> sum_equations(std::span<const LeafEquations> leaves,
                                     std::span<const u32> exponents) override;

 private:
  template <typename Visit>
  void visit_factors(const LeafEquations& leaf, const Visit& visit) const;

  LeafRows rows_;
  std::span<const Residual> residuals_;
  std::span<const GradientPair> pairs_;
  RawColumn raw_column_;
};

}  // namespace ramet
