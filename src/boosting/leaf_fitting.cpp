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

void LeafFitter::fit_percentiles(const LeafRows& leaves, Tree& tree) const {
  const std::vector<double> steps = context_.objective.best_steps(leaves, scores_);
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) tree.leaves[leaf].value = steps[leaf];
}

void LeafFitter::fit_newton_steps(const LeafRows& leaves, std::span<const GradientPair> pairs,
                                  Tree& tree) const {
  const SplitRules rules = SplitSettings::rules_of(context_.config);
  std::vector<ExactSum> sums(2 * leaves.size());
  parallel_for(leaves.size(), [&](size_t leaf) {
    for (const u32 row : leaves[leaf]) {
      sums[2 * leaf].add(pairs[row].gradient);
      sums[2 * leaf + 1].add(pairs[row].hessian);
    }
  });
  context_.collective.sum_records(std::span(sums));
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const Moments moments{sums[2 * leaf].value(), sums[2 * leaf + 1].value() + RAMET_EPSILON, 0};
    tree.leaves[leaf].value = newton_output(moments, &rules, rules.lambda_l2);
  }
}

void LeafFitter::fit(SerialTreeLearner& learner, Tree& tree, size_t output,
                     bool is_first_round) const {
  const bool percentiles = context_.objective.fits_percentiles();
  if (!percentiles && !renews_from_gradients_ && !context_.config.linear_tree) return;
  const LeafRows leaves = learner.rows_by_leaf(tree, output);
  if (percentiles) return fit_percentiles(leaves, tree);
  const auto pairs = std::span(pairs_).subspan(output * context_.data.rows, context_.data.rows);
  if (renews_from_gradients_) fit_newton_steps(leaves, pairs, tree);
  if (!context_.config.linear_tree) return;
  for (const NodeStats& leaf : tree.leaves) tree.linear.push_back({leaf.value, {}, {}});
  // As in LightGBM, the first trees stay flat.
  if (!is_first_round)
    fit_linear_leaves(context_.data, leaves, pairs, context_.config.linear_lambda,
                      context_.collective, tree);
}

}  // namespace ramet
