#pragma once

#include "objective/percentile.h"

namespace ramet {

// A leaf that is to be linear in some features, or with none a constant.
struct LeafEquations {
  size_t factors() const { return factor_count(features.size()); }
  // A sum for each term, and then one whose high part counts the rows that take part.
  size_t sums() const { return term_count(features.size()) + 1; }

  u32 leaf;
  std::span<const i32> features;
};

// Sums over this rank's rows of a tree's leaves, wherever those rows are. math/leaf_terms.h has
// their terms.
class LeafSums {
 public:
  virtual ~LeafSums() = default;

  // Of each leaf's residuals on all ranks. Under vector leaves there is a rule for each output, and
  // the results are those of the first output, then of the second...
  virtual std::vector<double> find_percentiles(std::span<const PercentileRule> rules,
                                               Collective& collective) = 0;

  // Under vector leaves: the gradients of each output in the first leaf, then in the second...
  virtual std::vector<Sums> sum_outputs(std::span<const FixedScale> scales) = 0;
  // Of each factor of each leaf in turn: the largest exponent_of() a finite value.
  virtual std::vector<u32> find_exponents(std::span<const LeafEquations> leaves) = 0;
  // Of each leaf in turn. `exponents` are the largest of all ranks.
  virtual std::vector<WideSum> sum_equations(std::span<const LeafEquations> leaves,
                                             std::span<const u32> exponents) = 0;
};

}  // namespace ramet
