#include "boosting/booster.h"

#include <algorithm>

#include "boosting/model_header.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

const Dataset& with_labels(const Dataset& data) {
  if (data.targets.labels.empty()) fail(ErrorKind::kArgument, "the dataset has no labels");
  return data;
}

void check_initial_scores(const Dataset& data, size_t outputs) {
  const size_t given = data.targets.initial_scores.size() / data.rows;
  if (given != 0 && given != outputs) {
    fail(ErrorKind::kData, "there are {} initial scores for each row, but the objective has {}",
         given, outputs);
  }
}

}  // namespace

Booster::Booster(std::shared_ptr<const Dataset> data, Config config, PhaseTimes& times,
                 Collective& collective)
    : data_(std::move(data)),
      config_(with_bin_parameters(std::move(config), *data_->binning)),
      times_(times),
      collective_(collective),
      objective_(config_, with_labels(*data_), collective),
      model_(empty_model(config_, *data_->binning, objective_)) {
  check_initial_scores(*data_, model_.outputs);
  if (data_->features().empty())
    log(LogLevel::kWarning, "every feature is constant, so the model will be too");
  if (!model_.schema.classes.empty())
    log(LogLevel::kInfo, "classes, from 0: {}", join(model_.schema.classes, ", "));
  learner_ = times_.measure("set up the learner", [&] {
    return make_tree_learner({config_, *data_, objective_, collective_, times_});
  });
  log(LogLevel::kInfo, "training on {}", learner_->device_name());
}

void Booster::watch(std::shared_ptr<const Dataset> data, std::string name) {
  if (!data_->binning->gives_same_bins(*data->binning)) {
    fail(ErrorKind::kArgument, "{} was not binned with the training data as its reference", name);
  }
  check_initial_scores(*data, model_.outputs);
  Watched watched{std::move(name), data, nullptr,
                  make_metrics(config_, objective_, with_labels(*data), collective_)};
  if (data != data_) {
    watched.scores = learner_->make_scoreboard(*data);
    if (!model_.trees.empty()) watched.scores->add_trees(updates_for(model_.trees));
  }
  watched_.push_back(std::move(watched));
}

bool Booster::has_validation_metric() const {
  return std::ranges::any_of(watched_,
                             [](const Watched& set) { return set.scores && !set.metrics.empty(); });
}

std::vector<TreeUpdate> Booster::updates_for(std::span<const Tree> trees) const {
  std::vector<TreeUpdate> updates;
  for (size_t i = 0; i < trees.size(); ++i)
    updates.push_back({&trees[i], static_cast<u32>(i % model_.outputs)});
  return updates;
}

void Booster::add_to_validation(std::span<const TreeUpdate> updates) {
  for (Watched& set : watched_) {
    if (set.scores) set.scores->add_trees(updates);
  }
}

std::vector<double> Booster::start_from_average() {
  if (!model_.trees.empty() || !config_.boost_from_average ||
      !data_->targets.initial_scores.empty())
    return {};
  std::vector<double> biases = objective_.best_constants();
  std::vector<Tree> constants;
  constants.reserve(biases.size());
  for (const double bias : biases) constants.push_back(Tree::constant(bias, 0));
  learner_->training_scores().add_trees(updates_for(constants));
  return biases;
}

bool Booster::train_round() {
  if (is_exhausted_) return false;
  const std::vector<double> biases = start_from_average();
  times_.measure("compute gradients", [&] { learner_->compute_gradients(); });
  std::vector<Tree> trees = learner_->grow_trees(model_.trees.size());
  is_exhausted_ = std::ranges::all_of(trees, [](const Tree& tree) { return tree.nodes.empty(); });
  if (is_exhausted_ && !model_.trees.empty()) return false;

  for (Tree& tree : trees) {
    if (tree.nodes.empty()) {
      tree.leaves[0].value = 0;
    } else {
      tree.scale(config_.learning_rate);
    }
  }
  times_.measure("update scores", [&] {
    const std::vector<TreeUpdate> updates = updates_for(trees);
    learner_->add_grown_trees(updates);
    for (size_t output = 0; output < biases.size(); ++output)
      trees[output].add_bias(biases[output]);
    add_to_validation(updates);
  });
  std::ranges::move(trees, std::back_inserter(model_.trees));
  return !is_exhausted_;
}

std::vector<MetricValue> Booster::evaluate() {
  return times_.measure("evaluate metrics", [&] {
    std::vector<MetricValue> values;
    for (Watched& set : watched_) {
      for (const Metric& metric : set.metrics) {
        values.push_back({set.name, metric.name,
                          metric.evaluate(set.scores ? *set.scores : learner_->training_scores()),
                          metric.higher_is_better, set.scores != nullptr});
      }
    }
    return values;
  });
}

}  // namespace ramet
