#include "boosting/refit.h"

#include <algorithm>
#include <numeric>

#include "boosting/earlier_model.h"
#include "boosting/leaf_equations.h"
#include "boosting/leaf_fitting.h"
#include "boosting/monotone_leaves.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "features/feature_reader.h"
#include "features/preparation.h"
#include "io/named_constraints.h"
#include "treelearner/cpu/host_gradients.h"
#include "treelearner/cpu/host_leaf_sums.h"

namespace ramet {
namespace {

void blend(const Tree& fitted, double decay, Tree& tree) {
  const auto move = [&](double& value, double target) {
    value = decay * value + (1 - decay) * target;
  };
  for (size_t leaf = 0; leaf < tree.leaves.size(); ++leaf) {
    move(tree.leaves[leaf].value, fitted.leaves[leaf].value);
    if (tree.linear.empty()) continue;
    LinearTerms& terms = tree.linear[leaf];
    move(terms.constant, fitted.linear[leaf].constant);
    const std::vector<double>& slopes = fitted.linear[leaf].coefficients;
    for (size_t i = 0; i < terms.coefficients.size(); ++i)
      move(terms.coefficients[i], slopes.empty() ? 0 : slopes[i]);
  }
}

class Refitter {
 public:
  Refitter(const Model& model, const Targets& targets, const RefitRows& rows, const Config& config)
      : config_(config),
        rows_(rows),
        data_(rows_with(targets, model.schema).data()),
        objective_(make_objective(ObjectiveSettings(config), RowSet(data_), single_process())),
        scores_(targets.initial_scores_for(data_->rows, model.outputs)),
        pairs_(data_->rows * model.outputs),
        first_rate_(
            parse_number<double>(model.parameter("learning_rate")).value_or(config.learning_rate)) {
    if (objective_->outputs() != model.outputs ||
        (!scores_.empty() && !model.takes_offsets(targets.initial_scores.size() / data_->rows))) {
      fail(ErrorKind::kArgument,
           "the objective or the initial scores do not match the {} outputs of input_model",
           model.outputs);
    }
    // The first trees hold the starting scores, and then say that they were not shrunk. LightGBM
    // refits them with one Newton step from zero instead, which can lose the level of the labels.
    const bool starts_from_average = !config.follows_lightgbm && scores_.empty() &&
                                     !model.trees.empty() && model.trees[0].shrinkage == 1 &&
                                     model.parameter("boost_from_average") != "0";
    scores_.resize(pairs_.size());
    if (starts_from_average) starts_ = objective_->best_constants();
    for (size_t output = 0; output < starts_.size(); ++output)
      std::fill_n(&scores_[output * data_->rows], data_->rows, starts_[output]);
  }

  void refit_round(size_t round, std::span<Tree> trees) {
    compute_host_gradients(*objective_, *data_, round, scores_, pairs_);
    compute_host_residuals(*objective_, *data_, scores_, residuals_);
    const std::vector<double> reached = rows_.leaves_of(round);
    for (size_t output = 0; output < trees.size(); ++output) {
      Tree& tree = trees[output];
      LeafRows leaves(tree.leaves.size());
      for (u32 row = 0; row < data_->rows; ++row) {
        if (!std::isnan(data_->targets.label(row, objective_->part_of(output).target)))
          leaves[static_cast<size_t>(reached[row * trees.size() + output])].push_back(row);
      }
      const bool has_start = round == 0 && !starts_.empty();
      const double start = has_start ? starts_[output] : 0;
      blend(fit(tree, leaves, output, has_start ? first_rate_ : tree.shrinkage, start),
            config_.refit_decay_rate, tree);
      for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
        for (const u32 row : leaves[leaf]) {
          scores_[output * data_->rows + row] += tree.leaf_value(leaf, [&](i32 feature) {
            return rows_.values_of(feature)[row];
          }) - start;
        }
      }
    }
  }

 private:
  // The tree that the rows alone would give. A leaf that none reaches stays as it is.
  Tree fit(const Tree& old, const LeafRows& leaves, size_t output, double rate,
           double start) const {
    const auto pairs = std::span(pairs_).subspan(output * data_->rows, data_->rows);
    const PercentileRule* percentile = objective_->part_of(output).percentile;
    HostLeafSums sums(
        leaves, std::span(residuals_).subspan(percentile != nullptr ? output * data_->rows : 0),
        pairs, rows_.values_of);
    const std::vector<double> steps =
        percentile != nullptr
            ? sums.find_percentiles({percentile, 1}, single_process())
            : newton_steps(sums, leaves.size(), SplitSettings::rules_of(config_), single_process());
    Tree tree = old;
    std::vector<std::vector<i32>> features;
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      tree.leaves[leaf].value = steps[leaf];
      if (tree.linear.empty()) continue;
      features.push_back(std::exchange(tree.linear[leaf], {steps[leaf], {}, {}}).features);
    }
    if (!features.empty())
      fit_linear_leaves(sums, features, config_.linear_lambda, single_process(), tree);
    tree.scale(rate);
    limit_steps(largest_step(*objective_, config_), tree);
    tree.add_bias(start);
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      if (!leaves[leaf].empty()) continue;
      tree.leaves[leaf] = old.leaves[leaf];
      if (!tree.linear.empty()) tree.linear[leaf] = old.linear[leaf];
    }
    std::vector<NodeStats> reached(leaves.size());
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf)
      reached[leaf].count = std::ssize(leaves[leaf]);
    if (is_monotone(config_)) enforce_monotone(config_.monotone_constraints, reached, tree);
    return tree;
  }

  const Config& config_;
  const RefitRows& rows_;
  std::shared_ptr<const Dataset> data_;
  std::unique_ptr<const Objective> objective_;
  std::vector<double> scores_;
  std::vector<GradientPair> pairs_;
  std::vector<Residual> residuals_;
  double first_rate_;
  std::vector<double> starts_;  // empty unless the first trees hold them
};

}  // namespace

Model refit(Model model, const Targets& targets, const RefitRows& rows, const Config& config) {
  if (model.averages_rounds || config.objective == "custom")
    fail(ErrorKind::kArgument, "task=refit takes boosted trees, and a built-in objective");
  // A leaf keeps a share of its old value, so only the old constraints can hold.
  if (is_monotone(config) && config.monotone_constraints != model.monotone_constraints)
    fail(ErrorKind::kArgument, "monotone_constraints: refit can keep only those of input_model");
  if (!is_monotone(config)) model.monotone_constraints.clear();
  if (model.schema.has_offsets && targets.initial_scores.empty())
    alert("input_model was trained with offsets, but the rows to refit on have none");

  model.data_fingerprint.clear();  // no one run gives it any more
  Refitter refitter(model, targets, rows, config);
  for (size_t round = 0; round < model.rounds(); ++round)
    refitter.refit_round(round,
                         std::span(model.trees).subspan(round * model.outputs, model.outputs));
  model.schema.has_offsets = model.schema.has_offsets || !targets.initial_scores.empty();
  return model;
}

Model refit(const Model& model, const Table& table, const Config& wanted) {
  const Config config = with_names_resolved(wanted, model.schema);
  if (table.targets.labelled_rows() != table.rows())
    fail(ErrorKind::kArgument, "the rows to refit on have no labels");
  const auto leaves_of = [&](size_t round) {
    return predict_table(
        model, table,
        fmt::format("predict_leaf_index=true start_iteration_predict={} num_iteration_predict=1",
                    round));
  };
  const CategoryCoder coder(table.schema);
  const RowBatches batches =
      prepare_batches(table.batches, table.schema, table.schema.preparation, table.columns);
  std::map<size_t, std::vector<double>> columns;
  for (const Tree& tree : model.trees) {
    for (const LinearTerms& terms : tree.linear) {
      for (const i32 feature : terms.features) columns[feature].resize(table.rows());
    }
  }
  for (size_t first = 0; const auto& batch : columns.empty() ? RowBatches() : batches) {
    const FeatureReader reader(model.schema, *batch, table.columns, &coder);
    for (auto& [feature, values] : columns)
      reader.read(feature, 0, {&values[first], batch->rows()});
    first += batch->rows();
  }
  const auto values_of = [&](size_t feature) -> const double* {
    return columns.at(feature).data();
  };
  return refit(model, table.targets, {leaves_of, values_of}, config);
}

}  // namespace ramet
