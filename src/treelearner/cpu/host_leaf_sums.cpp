#include "treelearner/cpu/host_leaf_sums.h"

#include <algorithm>

#include "common/parallel.h"

namespace ramet {
namespace {

// Where each leaf's items start if they follow each other, and then where they end.
std::vector<size_t> starts_of(std::span<const LeafEquations> leaves,
                              size_t (LeafEquations::*count)() const) {
  std::vector<size_t> starts{0};
  for (const LeafEquations& leaf : leaves) starts.push_back(starts.back() + (leaf.*count)());
  return starts;
}

}  // namespace

std::vector<double> HostLeafSums::find_percentiles(std::span<const PercentileRule> rules,
                                                   Collective& collective) {
  const size_t leaves = rows_.size();
  const auto run = [&](std::span<PercentileSearch> searches, size_t first) {
    std::vector<std::vector<Residual>> gathered(searches.size());
    parallel_for(searches.size(), [&](size_t i) {
      const Residual* own =
          residuals_.data() + (first + i) / leaves * (residuals_.size() / rules.size());
      const std::vector<u32>& rows = rows_[(first + i) % leaves];
      gathered[i].reserve(rows.size());
      for (const u32 row : rows) gathered[i].push_back(own[row]);
    });
    const auto weigh = [&](u32 shift, std::span<i64> weights) {
      parallel_for(searches.size(), [&](size_t i) {
        const PercentileSearch search = searches[i];
        for (const Residual residual : gathered[i]) {
          const u32 index = weight_index(&search, residual.key, shift);
          if (index < kSearchWeights)
            weights[i * kSearchWeights + index] += whole_weight(residual, search.weight_scale);
        }
      });
    };
    run_searches_on_host(searches, kResidualBits, weigh, collective);
  };
  return select_percentiles(rules, leaves, kResidualBits, run);
}

std::vector<Sums> HostLeafSums::sum_outputs(std::span<const FixedScale> scales) {
  const size_t outputs = scales.size();
  std::vector<Sums> sums(rows_.size() * outputs);
  // Output by output, so that each one's pairs come from memory once.
  parallel_for(sums.size(), [&](size_t task) {
    const size_t output = task / rows_.size();
    const size_t leaf = task % rows_.size();
    const GradientPair* pairs = pairs_.data() + output * (pairs_.size() / outputs);
    Sums sum = no_sums();
    for (const u32 row : rows_[leaf]) sum = add_sums(sum, quantize(pairs[row], scales[output]));
    sums[leaf * outputs + output] = sum;
  });
  return sums;
}

template <typename Visit>
void HostLeafSums::visit_factors(const LeafEquations& leaf, const Visit& visit) const {
  std::vector<const double*> columns;
  for (const i32 feature : leaf.features) columns.push_back(raw_column_(feature));
  std::vector<double> factors(leaf.factors(), 1);
  for (const u32 row : rows_[leaf.leaf]) {
    factors[kGradientFactor] = pairs_[row].gradient;
    factors[kHessianFactor] = pairs_[row].hessian;
    for (size_t i = 0; i < columns.size(); ++i) factors[kFirstFeatureFactor + i] = columns[i][row];
    visit(factors);
  }
}

std::vector<u32> HostLeafSums::find_exponents(std::span<const LeafEquations> leaves) {
  const std::vector<size_t> starts = starts_of(leaves, &LeafEquations::factors);
  std::vector<u32> exponents(starts.back());
  parallel_for(leaves.size(), [&](size_t i) {
    std::vector<u32> largest(leaves[i].factors());
    visit_factors(leaves[i], [&](std::span<const double> factors) {
      for (size_t k = 0; k < factors.size(); ++k) {
        if (const u32 exponent = exponent_of(factors[k]); exponent != kNotFinite)
          largest[k] = std::max(largest[k], exponent);
      }
    });
    std::ranges::copy(largest, &exponents[starts[i]]);
  });
  return exponents;
}

std::vector<WideSum> HostLeafSums::sum_equations(std::span<const LeafEquations> leaves,
                                                 std::span<const u32> exponents) {
  const std::vector<size_t> first_factors = starts_of(leaves, &LeafEquations::factors);
  const std::vector<size_t> first_sums = starts_of(leaves, &LeafEquations::sums);
  std::vector<WideSum> all(first_sums.back());
  parallel_for(leaves.size(), [&](size_t i) {
    std::vector<WideSum> sums(leaves[i].sums());
    std::vector<std::pair<TermFactors, i32>> terms;
    while (terms.size() + 1 < sums.size()) {
      const TermFactors places = factors_of_term(leaves[i].features.size(), terms.size());
      terms.emplace_back(places, term_exponent(&exponents[first_factors[i]], places));
    }
    visit_factors(leaves[i], [&](std::span<const double> row) {
      if (std::ranges::any_of(row, [](double x) { return exponent_of(x) == kNotFinite; })) return;
      auto sum = sums.begin();
      for (const auto& [places, exponent] : terms) {
        *sum = add_wide_term(*sum, row[places.weight], row[places.first], row[places.second],
                             exponent);
        ++sum;
      }
      ++sum->high;
    });
    std::ranges::copy(sums, &all[first_sums[i]]);
  });
  return all;
}

}  // namespace ramet
