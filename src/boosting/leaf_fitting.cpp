#include "boosting/leaf_fitting.h"

#include "boosting/linear_leaves.h"
#include "common/error.h"
#include "common/parallel.h"
#include "network/exact_sum.h"

namespace ramet {

LeafFitter::LeafFitter(const Config& config, const TreeGrower& grower, Collective& collective)
    : grower_(grower),
      collective_(collective),
      renews_from_gradients_(config.use_quantized_grad && config.quant_train_renew_leaf),
      is_linear_(config.linear_tree),
      linear_lambda_(config.linear_lambda) {
  const bool percentiles = grower.objective()->fits_percentiles();
  if (is_monotone(config) && (percentiles || renews_from_gradients_ || config.linear_tree)) {
    fail(ErrorKind::kArgument,
         "monotone_constraints cannot hold with {}, which sets leaf values anew",
         percentiles          ? "objective=" + config.objective
         : config.linear_tree ? "linear_tree"
                              : "quant_train_renew_leaf");
  }
  if (config.linear_tree && percentiles) {
    fail(ErrorKind::kArgument,
         "linear_tree cannot be used with objective={}, whose leaves are percentiles",
         config.objective);
  }
  if (config.linear_tree) require_raw_values(grower.data());
}

LeafFitter::Inputs LeafFitter::read_inputs(SerialTreeLearner& learner, size_t member,
                                           Scoreboard& scores) const {
  const size_t size = grower_.data().rows * grower_.outputs();
  Inputs inputs;
  if (grower_.objective()->fits_percentiles()) {
    inputs.scores.resize(size);
    scores.read(inputs.scores);
  } else if (renews_from_gradients_ || is_linear_) {
    inputs.pairs.resize(size);
    learner.read_gradients(member, inputs.pairs);
  }
  return inputs;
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

std::vector<double> newton_steps(const LeafRows& leaves, std::span<const GradientPair> pairs,
                                 const SplitRules& rules, Collective& collective) {
  std::vector<ExactSum> sums(2 * leaves.size());
  parallel_for(leaves.size(), [&](size_t leaf) {
    for (const u32 row : leaves[leaf]) {
      sums[2 * leaf].add(pairs[row].gradient);
      sums[2 * leaf + 1].add(pairs[row].hessian);
    }
  });
  collective.sum_records(std::span(sums));
  std::vector<double> steps;
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const Moments moments{sums[2 * leaf].value(), sums[2 * leaf + 1].value() + RAMET_EPSILON, 0};
    steps.push_back(newton_output(moments, &rules, rules.lambda_l2));
  }
  return steps;
}

void LeafFitter::fit(const Inputs& inputs, SerialTreeLearner& learner, size_t member, Tree& tree,
                     size_t output, bool is_first_round) const {
  const Objective& objective = *grower_.objective();
  const Dataset& data = grower_.data();
  if (!objective.fits_percentiles() && !renews_from_gradients_ && !is_linear_) return;
  const LeafRows leaves = learner.rows_by_leaf(member, tree, output);
  const auto set_values = [&](const std::vector<double>& values) {
    for (size_t leaf = 0; leaf < values.size(); ++leaf) tree.leaves[leaf].value = values[leaf];
  };
  if (objective.fits_percentiles()) return set_values(objective.best_steps(leaves, inputs.scores));
  const auto pairs = std::span(inputs.pairs).subspan(output * data.rows, data.rows);
  if (renews_from_gradients_)
    set_values(newton_steps(leaves, pairs, grower_.split_settings().rules, collective_));
  if (!is_linear_) return;
  for (const NodeStats& leaf : tree.leaves) tree.linear.push_back({leaf.value, {}, {}});
  // As in LightGBM, the first trees stay flat.
  if (is_first_round) return;
  const auto values_of = [&](size_t feature) { return data.raw_column(feature); };
  fit_linear_leaves(numeric_path_features(data, tree), values_of, leaves, pairs, linear_lambda_,
                    collective_, tree);
}

}  // namespace ramet
