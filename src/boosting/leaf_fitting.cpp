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
  parallel_for(leaves.size(), [&](size_t leaf) {
    tree.leaves[leaf].value = context_.objective.best_step(leaves[leaf], scores_);
  });
}

void LeafFitter::fit_newton_steps(const LeafRows& leaves, std::span<const GradientPair> pairs,
                                  Tree& tree) const {
  const SplitRules rules = SplitSettings::rules_of(context_.config);
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const std::vector<u32>& rows = leaves[leaf];
    const auto total = [&](float GradientPair::*field) {
      return sum_over_rows(rows.size(), [&](size_t i) { return pairs[rows[i]].*field; })
          .total(context_.collective);
    };
    const Moments moments{total(&GradientPair::gradient),
                          total(&GradientPair::hessian) + RAMET_EPSILON, 0};
    tree.leaves[leaf].value = newton_output(moments, &rules, rules.lambda_l2);
  }
}

void LeafFitter::fit(SerialTreeLearner& learner, Tree& tree, size_t output,
                     bool is_first_round) const {
  if (scores_.empty() && pairs_.empty()) return;
  const LeafRows leaves = learner.rows_by_leaf(tree, output);
  if (!scores_.empty()) return fit_percentiles(leaves, tree);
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
