#include "boosting/linear_leaves.h"

// Vector instructions would add in an order that depends on their width.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>
#include <algorithm>

#include "common/error.h"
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
    if (is_numeric && !std::ranges::binary_search(path, node.feature))
      path.insert(std::ranges::lower_bound(path, node.feature), node.feature);
    for (const i32 child : {node.left, node.right})
      (child >= 0 ? of_node[child] : of_leaf[~child]) = path;
  }
  return of_leaf;
}

namespace {

// The lower triangle of the hessian row by row, each row followed by its gradient; then the row
// count.
std::vector<ExactSum> sum_equations(FunctionRef<const double*(size_t)> values_of,
                                    std::span<const i32> features, std::span<const u32> rows,
                                    std::span<const GradientPair> pairs) {
  const size_t size = features.size() + 1;
  std::vector<ExactSum> sums(size * (size + 3) / 2 + 1);
  std::vector<const double*> columns;
  for (const i32 feature : features) columns.push_back(values_of(feature));
  std::vector<double> x(size, 1);
  for (const u32 row : rows) {
    for (size_t i = 0; i < columns.size(); ++i) x[i] = columns[i][row];
    if (!std::ranges::all_of(x, [](double value) { return std::isfinite(value); })) continue;
    auto sum = sums.begin();
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = 0; j <= i; ++j) sum++->add(x[i] * x[j] * pairs[row].hessian);
      sum++->add(x[i] * pairs[row].gradient);
    }
    sum->add(1);
  }
  return sums;
}

void solve(std::span<const double> sums, const std::vector<i32>& features, double lambda,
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
  if (!step.allFinite()) return;
  terms = {step(size - 1), features, {step.data(), step.data() + size - 1}};
}

}  // namespace

void require_raw_values(const Dataset& data) {
  if (data.raw_values.size() != data.rows * data.features().size()) {
    fail(ErrorKind::kArgument,
         "linear_tree needs the raw values; give linear_tree=true when each dataset is binned");
  }
}

void fit_linear_leaves(std::span<const std::vector<i32>> features,
                       FunctionRef<const double*(size_t)> values_of, const LeafRows& leaves,
                       std::span<const GradientPair> pairs, double lambda, Collective& collective,
                       Tree& tree) {
  constexpr size_t kLeavesAtOnce = 256;  // bounds the memory of the sums
  for (size_t first = 0; first < leaves.size(); first += kLeavesAtOnce) {
    std::vector<std::vector<ExactSum>> equations(std::min(kLeavesAtOnce, leaves.size() - first));
    parallel_for(equations.size(), [&](size_t i) {
      equations[i] = sum_equations(values_of, features[first + i], leaves[first + i], pairs);
    });
    std::vector<ExactSum> all;
    for (const std::vector<ExactSum>& own : equations)
      all.insert(all.end(), own.begin(), own.end());
    collective.sum_records(std::span(all));
    auto next = all.begin();
    for (size_t i = 0; i < equations.size(); ++i) {
      std::vector<double> sums(equations[i].size());
      for (double& sum : sums) sum = next++->value();
      if (!features[first + i].empty())
        solve(sums, features[first + i], lambda, tree.linear[first + i]);
    }
  }
}

void add_any_trees(Scoreboard& scores, const Dataset& data, size_t outputs,
                   std::span<const TreeUpdate> updates) {
  if (updates.empty()) return;
  if (std::ranges::all_of(updates,
                          [](const TreeUpdate& update) { return update.tree->linear.empty(); })) {
    return scores.add_trees(updates);
  }
  require_raw_values(data);
  const RoutedForest forest(data, updates);
  std::vector<double> values(data.rows * outputs);
  scores.read(values);
  parallel_ranges(data.rows, 2048, [&](size_t begin, size_t end) {
    for (size_t i = 0; i < updates.size(); ++i) {
      const RoutedTree& routed = forest.trees[i];
      for (size_t row = begin; row < end; ++row) {
        const i32 leaf = find_leaf(forest.nodes.data() + routed.first_node, forest.bitsets.data(),
                                   routed.root, data.bin_rows(), row);
        const double value = updates[i].tree->leaf_value(
            leaf, [&](i32 feature) { return data.raw_column(feature)[row]; });
        values[routed.output * data.rows + row] += value * updates[i].factor;
      }
    }
  });
  scores.write(values);
}

}  // namespace ramet
