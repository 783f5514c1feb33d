#include "boosting/leaf_fitting.h"

#include "boosting/leaf_equations.h"
#include "boosting/monotone_leaves.h"
#include "common/error.h"

namespace ramet {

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

std::vector<double> percentile_steps(LeafSums& sums, size_t leaves, const PercentileRule& rule,
                                     Collective& collective) {
  const auto weigh_digits = [&](std::span<const DigitQuery> queries, u32 shift) {
    return sums.weigh_digits(queries, shift, rule.weight_scale);
  };
  return select_percentiles(rule, leaves, 32, weigh_digits, collective);
}

void LeafFitter::fit(SerialTreeLearner& learner, size_t member, Tree& tree, size_t output,
                     bool is_first_round) const {
  fit_values(learner, member, tree, output, is_first_round);
  if (!directions_.empty()) enforce_monotone(directions_, tree.leaves, tree);
}

void LeafFitter::fit_values(SerialTreeLearner& learner, size_t member, Tree& tree, size_t output,
                            bool is_first_round) const {
  const PercentileRule* percentile = grower_.objective()->part_of(output).percentile;
  if (percentile == nullptr && !renews_from_gradients_ && !is_linear_) return;
  const std::unique_ptr<LeafSums> sums = learner.leaf_sums(member, tree, output);
  const size_t leaves = tree.leaves.size();
  const auto set_values = [&](const std::vector<double>& values) {
    for (size_t leaf = 0; leaf < leaves; ++leaf) tree.leaves[leaf].value = values[leaf];
  };
  if (percentile != nullptr)
    return set_values(percentile_steps(*sums, leaves, *percentile, collective_));
  if (renews_from_gradients_)
    set_values(newton_steps(*sums, leaves, grower_.split_settings().rules, collective_));
  if (!is_linear_) return;
  for (const NodeStats& leaf : tree.leaves) tree.linear.push_back({leaf.value, {}, {}});
  // As in LightGBM, the first trees stay flat.
  if (is_first_round) return;
  fit_linear_leaves(*sums, numeric_path_features(grower_.data(), tree), linear_lambda_, collective_,
                    tree);
}

}  // namespace ramet
