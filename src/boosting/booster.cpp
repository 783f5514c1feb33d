#include "boosting/booster.h"

#include <algorithm>

#include "boosting/linear_leaves.h"
#include "boosting/model_header.h"
#include "common/error.h"
#include "common/fingerprint.h"
#include "common/log.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "dataset/dataset_copy.h"
#include "treelearner/cpu/host_scoreboard.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

const Dataset& with_targets_checked(const Dataset& data, Collective& collective) {
  const Targets& targets = data.targets;
  if (targets.labels.size() != data.rows) fail(ErrorKind::kArgument, "the dataset has no labels");
  if (data.first_row != collective.total_before(data.rows))
    fail(ErrorKind::kArgument, "the dataset was not made by these ranks together");
  for (const auto& [name, size] : {std::pair("weights", targets.weights.size()),
                                   {"queries", targets.queries()},
                                   {"initial scores", targets.initial_scores.size()},
                                   {"positions", targets.positions.size()}}) {
    if (collective.any(size > 0) && size == 0 && data.rows > 0)
      fail(ErrorKind::kData, "this shard has no {}, but another has", name);
  }
  return data;
}

void require_same_parameters(const Config& config, Collective& collective) {
  for (const Setting& setting :
       collective.is_shared() ? settings_with_role(config, Role::kModel) : Settings()) {
    const std::string first = collective.gather(setting.value)[0];
    if (first != setting.value)
      fail(ErrorKind::kArgument, "{} is {}, but {} on rank 0", setting.key, setting.value, first);
  }
}

void check_initial_scores(const Dataset& data, const Config& config, size_t outputs) {
  const size_t given = data.targets.initial_scores.size() / std::max<size_t>(data.rows, 1);
  if (given != 0 && given != outputs) {
    fail(ErrorKind::kData, "there are {} initial scores for each row, but the objective has {}",
         given, outputs);
  }
  if (given != 0 && config.boosting == "rf") {
    fail(ErrorKind::kArgument,
         "boosting=rf averages its trees, and so cannot start from initial scores or input_model");
  }
}

std::vector<TreeUpdate> updates_for(std::span<const Tree> trees, size_t outputs,
                                    double factor = 1) {
  std::vector<TreeUpdate> updates;
  for (size_t i = 0; i < trees.size(); ++i)
    updates.push_back({&trees[i], static_cast<u32>(i % outputs), factor});
  return updates;
}

std::vector<Tree> constant_trees(std::span<const double> values) {
  std::vector<Tree> trees;
  trees.reserve(values.size());
  for (const double value : values) trees.push_back(Tree::constant(value, 0));
  return trees;
}

bool differs_only_in_rate(const Config& a, Config b) {
  b.learning_rate = a.learning_rate;
  return std::ranges::all_of(parameter_table(), [&](const Parameter& parameter) {
    return parameter.text(a) == parameter.text(b);
  });
}

}  // namespace

// All that depends on the training data and the parameters.
struct Booster::Stage {
  Stage(std::shared_ptr<const Dataset> training, Config wanted, PhaseTimes& times,
        Collective& collective)
      : data(std::move(training)),
        config(with_devices_checked(with_bin_parameters(std::move(wanted), *data->binning),
                                    collective)),
        objective(config, with_targets_checked(*data, collective), collective),
        encoding(data, config, objective, collective),
        context{config, encoding.encoded(), objective, collective, times},
        sampler(context),
        fitter(context) {
    require_same_parameters(config, collective);
    check_initial_scores(*data, config, objective.outputs());
    config.num_class = static_cast<int>(objective.outputs());
    config.given.emplace("num_class");  // other rows may lack the last class
    if (config.boosting == "rf" && !sampler.varies_trees()) {
      fail(ErrorKind::kArgument,
           "boosting=rf needs bagging, feature sampling or extra_trees, or all its trees would be "
           "equal");
    }
    learner = times.measure("set up the learner", [&] { return make_tree_learner(context); });
    const std::vector<std::string> places =
        collective.gather(fmt::format("{} rows on {}", data->rows, learner->device_name()));
    if (!collective.is_shared()) log(LogLevel::kInfo, "training on {}", learner->device_name());
    for (size_t rank = 0; collective.is_shared() && rank < places.size(); ++rank)
      log(LogLevel::kInfo, "rank {} trains {}", rank, places[rank]);
    if (config.tree_learner == "feature" || config.tree_learner == "voting")
      log(LogLevel::kInfo, "tree_learner={} runs the exact data-parallel learner",
          config.tree_learner);
  }

  std::shared_ptr<const Dataset> data;
  Config config;
  Objective objective;
  TargetEncoding encoding;
  LearnerContext context;
  RowSampler sampler;
  LeafFitter fitter;
  std::unique_ptr<SerialTreeLearner> learner;
};

Booster::Booster(std::shared_ptr<const Dataset> data, Config config, PhaseTimes& times,
                 const Model* earlier, Collective& collective)
    : times_(times),
      collective_(collective),
      stage_(std::make_unique<Stage>(std::move(data), std::move(config), times, collective)),
      header_(empty_model(stage_->config, *stage_->data->binning, stage_->objective)) {
  if (earlier != nullptr) continue_from(*earlier, header_);
  // LightGBM's clients pass an earlier model's predictions as initial scores.
  const bool has_offsets =
      !stage_->config.follows_lightgbm && collective.any(stage_->data->targets.has_offsets());
  if (earlier != nullptr && earlier->schema.has_offsets && !has_offsets)
    alert("input_model was trained with offsets, but the rows to add trees with have none");
  header_.schema.has_offsets = has_offsets;
  if (stage_->data->features().empty())
    log(LogLevel::kWarning, "every feature is constant, so the model will be too");
  if (!header_.schema.classes.empty())
    log(LogLevel::kInfo, "classes, from 0: {}", join(header_.schema.classes, ", "));
  biases_ = starting_scores();
  stage_->learner->training_scores().add_trees(updates_for(constant_trees(biases_), outputs()));
}

// The scoreboards go before the learner that made them.
Booster::~Booster() { watched_.clear(); }

const Config& Booster::config() const { return stage_->config; }
const std::shared_ptr<const Dataset>& Booster::data() const { return stage_->data; }
std::string Booster::device_name() const { return stage_->learner->device_name(); }
void Booster::read_training_scores(std::span<double> scores) {
  stage_->learner->training_scores().read(scores);
  const Dropout dropout = plan_dropout(config(), rounds(), weights_);
  if (dropout.rounds.empty()) return;
  HostScoreboard copy(stage_->encoding.encoded(), outputs());
  copy.write(scores);
  drop_out(dropout, copy);
  copy.read(scores);
}

std::span<double> Booster::position_biases() {
  RankingObjective* ranking = stage_->objective.ranking();
  return ranking == nullptr ? std::span<double>() : ranking->position_biases;
}

std::vector<double> Booster::starting_scores() const {
  if (!config().boost_from_average || collective_.any(!data()->targets.initial_scores.empty()))
    return std::vector<double>(outputs());
  return stage_->objective.best_constants();
}

Tree Booster::in_model_terms(size_t round, const Tree& grown, double factor) const {
  Tree tree = round < settled_rounds_ ? grown : stage_->encoding.decode(grown);
  if (factor != 1) tree.scale(factor);
  return tree;
}

Model Booster::model(size_t rounds) const {
  // As they stood after that many rounds.
  std::vector<double> factors(rounds, 1);
  for (size_t round = settled_rounds_; round < rounds; ++round) {
    for (const size_t dropped : rounds_[round].dropout.rounds)
      factors[settled_rounds_ + dropped] *= rounds_[round].dropout.kept;
  }
  Model model = header_;
  for (size_t round = 0; round < rounds; ++round) {
    for (const Tree& tree : rounds_[round].trees)
      model.trees.push_back(in_model_terms(round, tree, factors[round]));
  }
  if (!config().follows_lightgbm) model.forget_unused_values();
  return model;
}

void Booster::add_rounds(Scoreboard& scores, const Dataset& data, size_t rounds) const {
  const Model all = model(rounds);
  add_any_trees(scores, data, outputs(),
                updates_for(std::span(all.trees).subspan(header_.trees.size()), outputs()));
}

Booster::Watched Booster::make_watched(Stage& stage, const std::shared_ptr<const Dataset>& data,
                                       std::string name, size_t rounds) const {
  if (!stage.data->binning->gives_same_bins(*data->binning)) {
    fail(ErrorKind::kArgument, "{} was not binned with the training data as its reference", name);
  }
  check_initial_scores(*data, stage.config, outputs());
  if (stage.config.linear_tree) require_raw_values(*data);
  Watched watched{std::move(name), data, nullptr,
                  make_metrics(stage.config, stage.objective,
                               with_targets_checked(*data, collective_), collective_)};
  // A forest's learner keeps the starting scores, and under an encoding it has out-of-fold ones.
  if (data != stage.data || is_forest() || !stage.encoding.is_identity()) {
    watched.scores = stage.learner->make_scoreboard(*data);
    add_rounds(*watched.scores, *data, rounds);
  }
  return watched;
}

void Booster::watch(const std::shared_ptr<const Dataset>& data, std::string name) {
  if (header_.schema.has_offsets && !collective_.any(data->targets.has_offsets()))
    alert("the training rows have offsets, but {} has none, so its metrics will be off", name);
  watched_.push_back(make_watched(*stage_, data, std::move(name), rounds()));
}

void Booster::reconfigure(std::shared_ptr<const Dataset> data, Config config) {
  if (data == stage_->data && differs_only_in_rate(stage_->config, config)) {
    stage_->config.learning_rate = config.learning_rate;
    return;
  }
  if (!stage_->data->binning->gives_same_bins(*data->binning)) {
    fail(ErrorKind::kArgument,
         "the new training data was not binned with the old as its reference");
  }
  restage(std::move(data), std::move(config), rounds());
}

void Booster::roll_back() {
  if (rounds_.empty()) return;
  const std::vector<double> biases = rounds_.back().position_biases;
  const size_t settled = std::min(settled_rounds_, rounds() - 1);
  std::vector<Round> later(rounds_.data() + settled, rounds_.data() + rounds() - 1);
  restage(data(), config(), settled);
  for (Round& round : later) {
    drop_out(round.dropout, stage_->learner->training_scores());
    finish_round(round.dropout, std::move(round.trees), false);
    rounds_.back().position_biases = std::move(round.position_biases);
  }
  if (biases.size() == position_biases().size())
    std::ranges::copy(biases, position_biases().begin());
}

void Booster::restage(std::shared_ptr<const Dataset> data, Config config, size_t kept_rounds) {
  auto next = std::make_unique<Stage>(std::move(data), std::move(config), times_, collective_);
  if (RankingObjective* ranking = next->objective.ranking();
      ranking != nullptr && next->data == stage_->data)
    std::ranges::copy(position_biases(), ranking->position_biases.begin());
  Model header = empty_model(next->config, *next->data->binning, next->objective);
  if (header.outputs != outputs() || header.averages_rounds != is_forest()) {
    fail(ErrorKind::kArgument,
         "the number of classes, and boosting=rf, cannot change between rounds");
  }
  std::vector<Watched> watched;
  watched.reserve(watched_.size());
  for (const Watched& set : watched_)
    watched.push_back(make_watched(*next, set.data, set.name, kept_rounds));
  HostScoreboard scores(*next->data, outputs());
  if (is_forest() || kept_rounds == 0) {
    scores.add_trees(updates_for(constant_trees(biases_), outputs()));
  } else {
    add_rounds(scores, *next->data, kept_rounds);
  }
  next->learner->training_scores().write(scores.scores());

  rounds_.resize(kept_rounds);
  for (size_t round = 0; round < rounds(); ++round) {
    for (Tree& tree : rounds_[round].trees) {
      tree = in_model_terms(round, tree, rounds_[round].factor);
      if (next->encoding.is_identity()) next->learner->account_for(tree);
    }
    rounds_[round].factor = 1;
  }
  settled_rounds_ = rounds();
  weights_.clear();
  header.trees = std::move(header_.trees);
  header.schema.has_offsets = header_.schema.has_offsets;
  header.pandas_lists = std::move(header_.pandas_lists);
  header_ = std::move(header);
  watched_ = std::move(watched);
  stage_ = std::move(next);
}

void Booster::add_to_training(std::span<const Tree> trees, double factor) {
  add_any_trees(stage_->learner->training_scores(), stage_->encoding.encoded(), outputs(),
                updates_for(trees, outputs(), factor));
}

void Booster::add_to_watched(std::span<const Tree> trees, double factor) {
  std::vector<Tree> decoded;
  for (Watched& set : watched_) {
    if (!set.scores) continue;
    if (!stage_->encoding.is_identity() && decoded.empty()) {
      for (const Tree& tree : trees) decoded.push_back(stage_->encoding.decode(tree));
    }
    add_any_trees(*set.scores, *set.data, outputs(),
                  updates_for(decoded.empty() ? trees : decoded, outputs(), factor));
  }
}

Dropout Booster::start_round() {
  Dropout dropout = plan_dropout(config(), rounds(), weights_);
  drop_out(dropout, stage_->learner->training_scores());
  return dropout;
}

void Booster::drop_out(const Dropout& dropout, Scoreboard& scores) const {
  for (const size_t dropped : dropout.rounds) {
    const Round& round = rounds_[settled_rounds_ + dropped];
    add_any_trees(scores, stage_->encoding.encoded(), outputs(),
                  updates_for(round.trees, outputs(), -round.factor));
  }
}

// Sets `added` if the training scores have the trees already.
std::vector<Tree> Booster::grow(const Dropout& dropout, bool& added) {
  SerialTreeLearner& learner = *stage_->learner;
  const size_t copies = config().num_parallel_tree;
  added = !is_forest() && !rounds_.empty() && !config().linear_tree;
  std::vector<Tree> all;
  for (size_t copy = 0; copy < copies; ++copy) {
    times_.measure("sample rows", [&] { stage_->sampler.sample(learner, rounds(), copy); });
    if (copy == 0) stage_->fitter.start_round(learner);
    std::vector<Tree> trees =
        learner.grow_trees(header_.trees.size() + (rounds() * copies + copy) * outputs());
    for (size_t output = 0; output < trees.size(); ++output) {
      Tree& tree = trees[output];
      if (tree.nodes.empty()) {
        tree.leaves[0].value = 0;
        if (config().linear_tree) tree.linear.resize(1);
      } else {
        stage_->fitter.fit(learner, tree, output, rounds_.empty() && header_.trees.empty());
        if (!is_forest()) {
          tree.scale(dropout.learning_rate / static_cast<double>(copies));
          limit_steps(stage_->objective, config(), tree);
        }
      }
      if ((is_forest() || (rounds_.empty() && copy == 0)) && biases_[output] != 0)
        tree.add_bias(biases_[output]);
    }
    if (added)
      times_.measure("update scores",
                     [&] { learner.add_grown_trees(updates_for(trees, outputs())); });
    std::ranges::move(trees, std::back_inserter(all));
  }
  return all;
}

void Booster::finish_round(const Dropout& dropout, std::vector<Tree> trees, bool added) {
  if (!is_forest() && !added) {
    // The first trees hold the biases, so these leave the scores, which become exactly zero again.
    if (rounds_.empty()) add_to_training(constant_trees(biases_), -1);
    add_to_training(trees, 1);
  }
  add_to_watched(trees, 1);
  for (const Tree& tree : trees) stage_->learner->account_for(tree);
  for (const size_t dropped : dropout.rounds) {
    Round& round = rounds_[settled_rounds_ + dropped];
    add_to_watched(round.trees, round.factor * (dropout.kept - 1));
    round.factor *= dropout.kept;
    weights_[dropped] *= dropout.kept;
    add_to_training(round.trees, round.factor);
  }
  rounds_.push_back({std::move(trees), dropout, 1, {}});
  weights_.push_back(dropout.learning_rate);
}

bool Booster::train_round(std::span<const GradientPair> custom) {
  SerialTreeLearner& learner = *stage_->learner;
  const bool is_custom = stage_->objective.rule().kind == kCustomObjective;
  if (is_custom && custom.empty() && data()->rows > 0) {
    fail(ErrorKind::kArgument, "objective=custom needs gradients, which only the C API can give");
  }
  if (!custom.empty() && !is_custom) {
    fail(ErrorKind::kArgument, "custom gradients need objective=custom");
  }
  const std::vector biases(position_biases().begin(), position_biases().end());
  const Dropout dropout = start_round();
  times_.measure("compute gradients", [&] {
    if (is_custom) return learner.write_gradients(custom);
    learner.compute_gradients(rounds());
    if (position_biases().empty()) return;
    std::vector<GradientPair> pairs(data()->rows);
    learner.read_gradients(pairs);
    stage_->objective.ranking()->update_biases(config(), *data(), pairs, collective_);
  });
  bool added = false;
  std::vector<Tree> trees = grow(dropout, added);
  const bool has_split =
      std::ranges::any_of(trees, [](const Tree& tree) { return !tree.nodes.empty(); });
  // A round's draws follow from its number, so a barren one is kept, or the next would repeat it.
  const bool goes_on = has_split || (stage_->sampler.varies_trees() && !data()->features().empty());
  if (goes_on || rounds_.empty()) {
    times_.measure("update scores", [&] { finish_round(dropout, std::move(trees), added); });
    rounds_.back().position_biases = biases;
    return goes_on;
  }
  for (const size_t dropped : dropout.rounds) {
    add_to_training(rounds_[settled_rounds_ + dropped].trees,
                    rounds_[settled_rounds_ + dropped].factor);
  }
  return false;
}

void Booster::replay_round(std::vector<Tree> trees) {
  finish_round(start_round(), std::move(trees), false);
}

bool Booster::has_validation_metric() const {
  return std::ranges::any_of(
      watched_, [&](const Watched& set) { return set.data != data() && !set.metrics.empty(); });
}

Link Booster::link() const {
  size_t trees = 0;
  for (size_t round = 0; is_forest() && round < rounds(); ++round)
    trees += rounds_[round].trees.size();
  return header_.link(trees);
}

Scoreboard& Booster::scores_of(Watched& set) {
  return set.scores ? *set.scores : stage_->learner->training_scores();
}

void Booster::read_watched_scores(size_t set, std::span<double> scores) {
  scores_of(watched_[set]).read(scores);
}

std::vector<MetricValue> Booster::evaluate(size_t set) {
  Watched& watched = watched_[set];
  const double scale = link().scale;
  std::vector<MetricValue> values;
  for (const Metric& metric : watched.metrics) {
    const double value = times_.measure("evaluate metrics",
                                        [&] { return metric.evaluate(scores_of(watched), scale); });
    values.push_back(
        {watched.name, metric.name, value, metric.higher_is_better, watched.data != data()});
  }
  return values;
}

std::vector<MetricValue> Booster::evaluate() {
  std::vector<MetricValue> values;
  for (size_t set = 0; set < watched_.size(); ++set)
    std::ranges::move(evaluate(set), std::back_inserter(values));
  return values;
}

u64 Booster::data_fingerprint(bool narrows_labels) const {
  Fingerprint fingerprint;
  fingerprint.add_word(fingerprint_of(*data(), collective_, narrows_labels));
  for (const Watched& set : watched_)
    fingerprint.add_word(
        set.data == data() ? 0 : fingerprint_of(*set.data, collective_, narrows_labels));
  return fingerprint.value();
}

u64 Booster::parameter_fingerprint() const {
  Fingerprint fingerprint;
  for (const Setting& setting : header_.parameters)
    fingerprint.add(setting.key + '=' + setting.value);
  fingerprint.add_word(forced_splits_fingerprint());
  return fingerprint.value();
}

u64 Booster::forced_splits_fingerprint() const {
  Fingerprint fingerprint;
  fingerprint.add(read_forced_splits(config().forcedsplits_filename, *data()->binning));
  return fingerprint.value();
}

}  // namespace ramet
