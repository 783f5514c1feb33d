#include "boosting/leaf_fitting.h"

#include "boosting/linear_leaves.h"
#include "common/error.h"
#include "common/parallel.h"
#include "network/exact_sum.h"

namespace ramet {

LeafFitter::LeafFitter(const LearnerContext& context)
    : context_(context),
      renews_from_gradients_(context.config.use_quantized_grad &&
                             context.config.quant_train_renew_leaf) {
  const Config& config = context.config;
  const bool percentiles = context.objective.fits_percentiles();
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
  if (config.linear_tree) require_raw_values(context.data);
}

void LeafFitter::start_round(SerialTreeLearner& learner) {
  const size_t size = context_.data.rows * context_.objective.outputs();
  if (context_.objective.fits_percentiles()) {
    scores_.resize(size);
    learner.training_scores().read(scores_);
  } else if (renews_from_gradients_ || context_.config.linear_tree) {
    pairs_.resize(size);
    learner.read_gradients(pairs_);
  }
}

void limit_steps(const Objective& objective, const Config& config, Tree& tree) {
  // A factor of e on the odds or the rate. With a high learning rate, sound steps are that much
  // larger too.
  const double most = larger(1, 4 * config.learning_rate) / objective.rule().link.slope;
  const u32 link = objective.rule().link.kind;
  if (link == kIdentityLink || link == kSquareLink || config.max_delta_step > 0) return;
  for (NodeStats& leaf : tree.leaves) leaf.value = clamped(leaf.value, -most, most);
  for (LinearTerms& terms : tree.linear) {
    if (terms.features.empty()) terms.constant = clamped(terms.constant, -most, most);
  }
}

std::vector<double> newton_steps(const LeafRows& leaves, std::span<const GradientPair> pairs,
                                 const Config& config, Collective& collective) {
  const SplitRules rules = SplitSettings::rules_of(config);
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

void LeafFitter::fit(SerialTreeLearner& learner, Tree& tree, size_t output,
                     bool is_first_round) const {
  const bool percentiles = context_.objective.fits_percentiles();
  if (!percentiles && !renews_from_gradients_ && !context_.config.linear_tree) return;
  const LeafRows leaves = learner.rows_by_leaf(tree, output);
  const auto set_values = [&](const std::vector<double>& values) {
    for (size_t leaf = 0; leaf < values.size(); ++leaf) tree.leaves[leaf].value = values[leaf];
  };
  if (percentiles) return set_values(context_.objective.best_steps(leaves, scores_));
  const auto pairs = std::span(pairs_).subspan(output * context_.data.rows, context_.data.rows);
  if (renews_from_gradients_)
    set_values(newton_steps(leaves, pairs, context_.config, context_.collective));
  if (!context_.config.linear_tree) return;
  for (const NodeStats& leaf : tree.leaves) tree.linear.push_back({leaf.value, {}, {}});
  // As in LightGBM, the first trees stay flat.
  if (is_first_round) return;
  const auto values_of = [&](size_t feature) { return context_.data.raw_column(feature); };
  fit_linear_leaves(numeric_path_features(context_.data, tree), values_of, leaves, pairs,
                    context_.config.linear_lambda, context_.collective, tree);
}

}  // namespace ramet
