#include "boosting/leaf_equations.h"

// Vector instructions would add in an order that depends on their width.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>
#include <algorithm>

#include "common/parallel.h"

namespace ramet {
std::vector<std::vector<i32>> numeric_path_features(const Dataset& data, const Tree& tree) {
  std::vector<std::vector<i32>> of_leaf(tree.leaves.size());
  std::vector<std::vector<i32>> of_node(tree.nodes.size());
  for (size_t i = 0; i < tree.nodes.size(); ++i) {
    const TreeNode& node = tree.nodes[i];
    std::vector<i32> path = of_node[i];
    const bool is_numeric =
        !node.is_categorical() &&
        data.features()[data.binning->number_of(node.feature)].encoding == Encoding::kPlain;
    if (is_numeric && path.size() < kMostLeafFeatures &&
        !std::ranges::binary_search(path, node.feature))
      path.insert(std::ranges::lower_bound(path, node.feature), node.feature);
    for (const i32 child : {node.left, node.right})
      (child >= 0 ? of_node[child] : of_leaf[~child]) = path;
  }
  return of_leaf;
}

namespace {

// The parts overlap, and may cancel. So they are carried into two exact halves first.
double value_of(WideSum sum, int exponent) {
  constexpr i64 kMask = (i64{1} << kPartBits) - 1;
  sum.middle += sum.low >> kPartBits;
  sum.high += sum.middle >> kPartBits;
  i64 rest = (sum.middle & kMask) << kPartBits | (sum.low & kMask);
  if (sum.high < 0) {
    ++sum.high;
    rest -= i64{1} << 2 * kPartBits;
  }
  return std::ldexp(
      std::ldexp(static_cast<double>(sum.high), 2 * kPartBits) + static_cast<double>(rest),
      exponent - kWideBits);
}

using UseSums = FunctionRef<void(const LeafEquations&, std::span<const double> sums)>;

// Gives `use` each leaf's sums over all ranks: its terms, and then its number of rows.
void sum_some_equations(LeafSums& source, std::span<const LeafEquations> leaves,
                        Collective& collective, UseSums use) {
  std::vector<u32> exponents = source.find_exponents(leaves);
  std::vector<i64> widened(exponents.begin(), exponents.end());
  collective.maximum(widened);
  std::ranges::copy(widened, exponents.begin());
  std::vector<WideSum> wide = source.sum_equations(leaves, exponents);
  collective.sum_records(std::span(wide));

  std::vector<std::pair<size_t, size_t>> starts{{0, 0}};
  for (const LeafEquations& leaf : leaves)
    starts.emplace_back(starts.back().first + leaf.factors(), starts.back().second + leaf.sums());
  parallel_ranges(leaves.size(), 16, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const auto [first_factor, first_sum] = starts[i];
      std::vector<double> sums;
      for (u32 term = 0; term + 1 < leaves[i].sums(); ++term) {
        const TermFactors places = factors_of_term(leaves[i].features.size(), term);
        const int exponent = term_exponent(&exponents[first_factor], places);
        // Terms that overflow have been left out.
        sums.push_back(exponent > 1000 ? HUGE_VAL : value_of(wide[first_sum + term], exponent));
      }
      sums.push_back(static_cast<double>(wide[first_sum + sums.size()].high));
      use(leaves[i], sums);
    }
  });
}

void sum_equations(LeafSums& source, std::span<const LeafEquations> leaves, Collective& collective,
                   UseSums use) {
  constexpr size_t kSumsAtOnce = size_t{1} << 16;  // bounds their memory
  while (!leaves.empty()) {
    size_t count = 0;
    for (size_t sums = 0; count < leaves.size() && sums < kSumsAtOnce; ++count)
      sums += leaves[count].sums();
    sum_some_equations(source, leaves.first(count), collective, use);
    leaves = leaves.subspan(count);
  }
}

void solve(std::span<const double> sums, std::span<const i32> features, double lambda,
           LinearTerms& terms) {
  // Steadies features that repeat each other within the leaf.
  constexpr double kRelativeRidge = 1e-12;
  const auto size = static_cast<Eigen::Index>(features.size() + 1);
  if (sums.back() < static_cast<double>(size)) return;
  Eigen::MatrixXd hessian = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd gradient(size);
  auto sum = sums.begin();
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) hessian(i, j) = *sum++;
    gradient(i) = *sum++;
    if (i + 1 < size) hessian(i, i) += lambda + kRelativeRidge * hessian(i, i);
  }
  const Eigen::VectorXd step = -hessian.ldlt().solve(gradient);
  if (!hessian.allFinite() || !step.allFinite()) return;
  terms = {
      step(size - 1), {features.begin(), features.end()}, {step.data(), step.data() + size - 1}};
}

}  // namespace

std::vector<double> newton_steps(LeafSums& sums, size_t leaves, const SplitRules& rules,
                                 Collective& collective) {
  std::vector<LeafEquations> constants(leaves);
  for (u32 leaf = 0; leaf < leaves; ++leaf) constants[leaf].leaf = leaf;
  std::vector<double> steps(leaves);
  sum_equations(sums, constants, collective,
                [&](const LeafEquations& leaf, std::span<const double> terms) {
                  const Moments moments{terms[1], terms[0] + RAMET_EPSILON, 0};
                  steps[leaf.leaf] = newton_output(moments, &rules, rules.lambda_l2);
                });
  return steps;
}

void fit_linear_leaves(LeafSums& sums, std::span<const std::vector<i32>> features, double lambda,
                       Collective& collective, Tree& tree) {
  std::vector<LeafEquations> leaves;
  for (u32 leaf = 0; leaf < features.size(); ++leaf) {
    if (!features[leaf].empty()) leaves.push_back({leaf, features[leaf]});
  }
  sum_equations(sums, leaves, collective,
                [&](const LeafEquations& leaf, std::span<const double> terms) {
                  solve(terms, leaf.features, lambda, tree.linear[leaf.leaf]);
                });
}

}  // namespace ramet
