#include "boosting/leaf_fitting.h"

#include "boosting/leaf_equations.h"
#include "boosting/monotone_leaves.h"
#include "common/error.h"

namespace ramet {
namespace {

void set_leaves(std::span<const double> values, Tree& tree) {
  for (size_t leaf = 0; leaf < tree.leaves.size(); ++leaf) tree.leaves[leaf].value = values[leaf];
}

}  // namespace

LeafFitter::LeafFitter(const Config& config, const TreeGrower& grower, Collective& collective)
    : grower_(grower),
      collective_(collective),
      renews_from_gradients_(config.use_quantized_grad && config.quant_train_renew_leaf &&
                             !grower.has_vector_leaves()),
      is_linear_(config.linear_tree),
      linear_lambda_(config.linear_lambda) {
  const bool percentiles = grower.objective()->percentile() != nullptr;
  if (is_monotone(config) && config.linear_tree)
    fail(ErrorKind::kArgument,
         "monotone_constraints cannot hold with linear_tree, which sets leaf values anew");
  if (is_monotone(config) && (percentiles || renews_from_gradients_ || grower.has_vector_leaves()))
    directions_ = config.monotone_constraints;
  if (config.linear_tree && percentiles) {
    fail(ErrorKind::kArgument,
         "linear_tree cannot be used with objective={}, whose leaves are percentiles",
         config.objective);
  }
  if (config.linear_tree) require_raw_values(grower.data());
}

double largest_step(const Objective& objective, const Config& config) {
  const Link& link = objective.link();
  if (link.kind == kIdentityLink || link.kind == kSquareLink || config.max_delta_step > 0)
    return HUGE_VAL;
  // A factor of e on the odds or the rate. With a high learning rate, sound steps are that much
  // larger too.
  return larger(1, 4 * config.learning_rate) / link.slope;
}

void limit_steps(double largest, Tree& tree) {
  for (NodeStats& leaf : tree.leaves) leaf.value = clamped(leaf.value, -largest, largest);
  for (LinearTerms& terms : tree.linear) {
    if (terms.features.empty()) terms.constant = clamped(terms.constant, -largest, largest);
  }
}

void LeafFitter::fit(SerialTreeLearner& learner, size_t member, std::span<Tree> trees,
                     bool is_first_round) const {
  const bool has_percentiles = grower_.objective()->percentile() != nullptr;
  const size_t alike = grower_.has_vector_leaves() ? trees.size() : 1;
  for (size_t output = 0; output < trees.size(); output += alike) {
    Tree& tree = trees[output];
    if (tree.nodes.empty()) continue;
    if (has_percentiles) {
      fit_percentiles(*learner.leaf_sums(member, tree, output), trees.subspan(output, alike),
                      output);
    } else if (renews_from_gradients_ || is_linear_) {
      fit_to_gradients(*learner.leaf_sums(member, tree, output), tree, is_first_round);
    }
  }
  for (Tree& tree : trees) {
    if (!directions_.empty() && !tree.nodes.empty())
      enforce_monotone(directions_, tree.leaves, tree);
  }
}

void LeafFitter::fit_percentiles(LeafSums& sums, std::span<Tree> trees, size_t first_output) const {
  std::vector<PercentileRule> rules;
  for (size_t i = 0; i < trees.size(); ++i)
    rules.push_back(*grower_.objective()->part_of(first_output + i).percentile);
  const std::vector<double> values = sums.find_percentiles(rules, collective_);
  for (size_t i = 0; i < trees.size(); ++i)
    set_leaves(std::span(values).subspan(i * trees[i].leaves.size()), trees[i]);
}

void LeafFitter::fit_to_gradients(LeafSums& sums, Tree& tree, bool is_first_round) const {
  if (renews_from_gradients_)
    set_leaves(newton_steps(sums, tree.leaves.size(), grower_.split_settings().rules, collective_),
               tree);
  if (!is_linear_) return;
  for (const NodeStats& leaf : tree.leaves) tree.linear.push_back({leaf.value, {}, {}});
  // As in LightGBM, the first trees stay flat.
  if (is_first_round) return;
  fit_linear_leaves(sums, numeric_path_features(grower_.data(), tree), linear_lambda_, collective_,
                    tree);
}

}  // namespace ramet
