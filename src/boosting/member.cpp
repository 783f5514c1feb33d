#include "boosting/member.h"

#include <algorithm>

#include "boosting/earlier_model.h"
#include "boosting/model_header.h"
#include "boosting/round.h"
#include "boosting/seats.h"
#include "common/error.h"
#include "common/log.h"
#include "dataset/data_fingerprint.h"
#include "dataset/derived_dataset.h"
#include "objective/ranking_objective.h"
#include "treelearner/cpu/host_scoreboard.h"

namespace ramet {
namespace {

Ensemble start_ensemble(const MemberSetup& setup, const Model* earlier, Collective& collective) {
  Model header = empty_model(setup.config, *setup.data().binning, *setup.objective);
  if (earlier != nullptr) continue_from(*earlier, header);
  const Targets& targets = setup.rows.targets();
  // LightGBM's clients pass an earlier model's predictions as initial scores.
  header.schema.has_offsets =
      !setup.config.follows_lightgbm && collective.any(targets.has_offsets());
  if (earlier != nullptr && earlier->schema.has_offsets && !header.schema.has_offsets)
    alert("input_model was trained with offsets, but the rows to add trees with have none");
  const bool starts_from_average =
      setup.config.boost_from_average && !collective.any(!targets.initial_scores.empty());
  return {std::move(header), starts_from_average ? setup.objective->best_constants()
                                                 : std::vector<double>(setup.outputs())};
}

// It takes all ranks, which whoever asks for a model cannot count on.
std::shared_future<u64> fingerprint_when_needed(const RowSet& rows, Collective& collective) {
  std::shared_future<u64> result = std::async(std::launch::deferred, [rows, &collective] {
    return fingerprint_of(rows, collective, false);
  });
  if (collective.is_shared()) result.get();
  return result;
}

std::vector<double> scores_of(const RowSet& rows, std::vector<double> all, size_t outputs) {
  if (rows.is_whole()) return all;
  std::vector<double> own(rows.size() * outputs);
  rows.gather<double>(all, own);
  return own;
}

}  // namespace

Member::Member(RowSet rows, const Config& config, const Model* earlier, Collective& collective)
    : collective_(collective),
      setup_(std::make_unique<MemberSetup>(
          std::move(rows), earlier != nullptr ? with_parameters_of(*earlier, config) : config,
          collective, nullptr)),
      ensemble_(start_ensemble(*setup_, earlier, collective)),
      rows_fingerprint_(fingerprint_when_needed(setup_->given_rows, collective)) {}

std::string Member::rows_fingerprint() const {
  return fmt::format("{:016x}", rows_fingerprint_.get());
}

void Member::watch(RowSet rows, std::string name) {
  if (ensemble_.header().schema.has_offsets && !collective_.any(rows.targets().has_offsets()))
    alert("the training rows have offsets, but {} has none, so its metrics will be off", name);
  watched_.emplace_back(std::move(name), with_own_features(std::move(rows)), *setup_, collective_);
  leave_seat(false);
}

RowSet Member::with_own_features(RowSet rows) const {
  const std::shared_ptr<const Binning>& binning = setup_->data().binning;
  if (!binning->base || !binning->base->gives_same_bins(*rows.data()->binning)) return rows;
  return RowSet(std::make_shared<Dataset>(derive_like(*rows.as_dataset(), binning)));
}

void Member::start_with(RowSet rows, const Config& config, const Model* earlier,
                        FunctionRef<RowSet(const RowSet&)> convert) {
  Member fresh(std::move(rows), config, earlier, collective_);
  for (const WatchedSet& set : watched_)
    fresh.watch(set.is_validation ? convert(set.given_rows) : fresh.rows(), set.name);
  leave_seat(false);
  setup_ = std::move(fresh.setup_);
  ensemble_ = std::move(fresh.ensemble_);
  watched_ = std::move(fresh.watched_);
  has_preset_ = true;
}

void Member::start_again(RowSet rows, const Config& config, const Model* earlier) {
  start_with(std::move(rows), config, earlier, [](const RowSet& watched) { return watched; });
}

void Member::take_finished(Model model, const Config& config, const Model* earlier,
                           FunctionRef<RowSet(const RowSet&)> scored) {
  if (earlier != nullptr)
    model.trees.insert(model.trees.begin(), earlier->trees.begin(), earlier->trees.end());
  model.schema.has_offsets = ensemble_.header().schema.has_offsets;
  start_with(scored(rows()), config, &model, scored);
  is_finished_ = true;
}

void Member::reconfigure(RowSet rows, Config config) {
  rows = with_own_features(std::move(rows));
  if (!setup_->data().binning->gives_same_bins(*rows.data()->binning))
    fail(ErrorKind::kArgument,
         "the new training data was not binned with the old as its reference");
  auto next =
      std::make_unique<MemberSetup>(std::move(rows), std::move(config), collective_, setup_.get());
  if (next->outputs() != outputs() || next->is_forest != setup_->is_forest)
    fail(ErrorKind::kArgument,
         "the number of classes, and boosting=rf, cannot change between rounds");

  const bool has_same_data =
      next->given_rows == setup_->given_rows && next->encoding == setup_->encoding;
  bool has_same_scores = has_same_data;
  if (!has_same_data || next->objective != setup_->objective || next->metrics != setup_->metrics ||
      next->dropout.may_drop() != setup_->dropout.may_drop() || next->fitter.fits_linear_leaves()) {
    std::vector<WatchedSet> watched;
    for (const WatchedSet& old : watched_) {
      watched.emplace_back(old.name, old.given_rows, *next, collective_);
      has_same_scores &= watched.back().uses_training_scores == old.uses_training_scores;
    }
    watched_ = std::move(watched);
  }
  if (next->given_rows != setup_->given_rows)
    rows_fingerprint_ = fingerprint_when_needed(next->given_rows, collective_);
  if (!has_same_data) ensemble_.settle(*setup_);
  if (!has_same_scores || next->grower.channels() != setup_->grower.channels() ||
      next->grower.trees() != setup_->grower.trees() ||
      collective_.any(next->device != setup_->device))
    leave_seat(has_same_scores);
  Model& header = ensemble_.header();
  describe_training(next->config, *next->data().binning, *next->objective, header);
  if (next->config.monotone_constraints != setup_->config.monotone_constraints)
    header.monotone_constraints = next->config.monotone_constraints;
  setup_ = std::move(next);
  pay_for_trees();
}

void Member::roll_back_to(size_t kept) {
  if (kept >= rounds()) return;
  const std::vector<double> biases = ensemble_.rounds()[kept].position_biases;
  ensemble_.truncate(kept);
  restart_round(biases);
}

void Member::restart_round(std::span<const double> biases) {
  // A new setup has forgotten what the later trees paid for.
  setup_ = std::make_unique<MemberSetup>(rows(), config(), collective_, setup_.get());
  if (biases.size() == position_biases().size())
    std::ranges::copy(biases, position_biases().begin());
  leave_seat(false);
  pay_for_trees();
}

void Member::pay_for_trees() {
  SplitPolicy& policy = setup_->grower.policy();
  if (!policy.has_costs()) return;
  // Settled trees do not split on the label means of an encoding.
  for (const Ensemble::Round& round :
       ensemble_.rounds().subspan(setup_->encoding ? ensemble_.settled_rounds() : 0)) {
    for (const Tree& tree : round.trees) policy.account_for(tree);
  }
}

void Member::take_seat(std::shared_ptr<SerialTreeLearner> learner, size_t seat) {
  device_name_ = learner->device_name();
  MemberScores scores(std::move(learner), seat, *setup_, watched_);
  parked_scores_.empty() ? scores.replay(ensemble_, *setup_) : scores.unpark(parked_scores_);
  parked_scores_.clear();
  scores_ = std::move(scores);
}

void Member::leave_seat(bool keeps_scores) {
  if (!keeps_scores) parked_scores_.clear();
  if (keeps_scores && scores_) parked_scores_ = scores_->park();
  scores_.reset();
}

MemberScores& Member::scores() {
  if (!scores_) {
    Member* const alone = this;
    SeatingPlan({&alone, 1}).seat(1);
  }
  return scores_.value();
}

void Member::require_custom_objective() const {
  if (!setup_->objective->is_custom())
    fail(ErrorKind::kArgument, "custom gradients need objective=custom");
}

void Member::set_gradients(std::span<const GradientPair> pairs) {
  require_custom_objective();
  const auto all = std::make_shared<std::vector<GradientPair>>(setup_->data().rows * outputs());
  setup_->rows.scatter<GradientPair>(pairs, *all);
  custom_gradients_ = [all](size_t offset, std::span<std::byte> piece) {
    std::ranges::copy(std::as_bytes(std::span(*all)).subspan(offset, piece.size()), piece.begin());
  };
}

void Member::set_gradients(PairSource fill_pairs) {
  require_custom_objective();
  if (setup_->rows.is_whole()) {
    custom_gradients_ = std::move(fill_pairs);
    return;
  }
  std::vector<GradientPair> pairs(rows().size() * outputs());
  fill_pairs(0, std::as_writable_bytes(std::span(pairs)));
  set_gradients(pairs);
}

bool Member::train_round() { return train_round_together(std::array{this})[0]; }

void Member::add_round(Ensemble::Round round, bool is_in_training_scores) {
  if (scores_)
    scores_->finish_round(ensemble_, *setup_, round, ensemble_.dart(), is_in_training_scores);
  for (const Tree& tree : round.trees) setup_->grower.policy().account_for(tree);
  ensemble_.add(std::move(round));
  bounds_.clear();
}

void Member::replay_round(std::vector<Tree> trees) {
  leave_seat(false);
  add_round({std::move(trees), setup_->dropout.plan(rounds(), ensemble_.dart().weights), {}},
            false);
}

Later<std::vector<MetricValue>> Member::evaluate(std::optional<size_t> only_set) {
  std::vector<MetricValue> values;
  std::vector<Later<double>> results;  // empty for a mean
  for (size_t set = 0; set < watched_.size(); ++set) {
    if (set != only_set.value_or(set)) continue;
    const double scale = link().scale;
    const auto add = [&](const Metric& metric, bool is_part) {
      values.push_back({set, watched_[set].name, metric.name, 0, metric.higher_is_better,
                        watched_[set].is_validation, is_part});
      ScoreSource& board = scores().board(MemberScores::board_of(watched_, set));
      results.push_back(metric.parts.empty() ? metric.evaluate(board, scale) : nullptr);
    };
    for (const Metric& metric : watched_[set].metrics) {
      add(metric, false);
      for (const Metric& part : metric.parts) add(part, true);
    }
  }
  return [values = std::move(values), results = std::move(results),
          parts = setup_->objective->parts()]() mutable {
    std::vector<double> numbers(values.size());
    for (size_t i = 0; i < values.size(); ++i) numbers[i] = results[i] ? results[i]() : 0;
    for (size_t i = 0; i < values.size(); ++i)
      values[i].value = results[i] ? numbers[i] : mean_of_defined({&numbers[i + 1], parts});
    return values;
  };
}

std::vector<double> Member::read_board(size_t board, const Dataset& data) {
  if (!parked_scores_.empty()) return parked_scores_[board];
  std::vector<double> all(data.rows * outputs());
  scores().board(board).read(all);
  return all;
}

std::vector<double> Member::training_scores() {
  const Dropout dropout = setup_->dropout.plan(rounds(), ensemble_.dart().weights);
  const std::shared_ptr<const Dataset>& data = setup_->grower.rows().data();
  std::vector<double> all = read_board(0, *data);
  if (!dropout.rounds.empty()) {
    HostScoreboard copy(data, outputs());
    copy.write(all);
    copy.add_trees(ensemble_.dropped_trees(dropout, ensemble_.dart(), -1));
    copy.read(all);
  }
  return scores_of(setup_->rows, std::move(all), outputs());
}

std::vector<double> Member::watched_scores(size_t set) {
  const RowSet& rows = watched_[set].scored_rows;
  return scores_of(rows, read_board(MemberScores::board_of(watched_, set), *rows.data()),
                   outputs());
}

void Member::read_scores(std::optional<size_t> set, TakePiece take) {
  const bool lie_ready = scores_ && (set ? watched_[*set].scored_rows.is_whole()
                                         : setup_->rows.is_whole() && !setup_->dropout.may_drop());
  if (lie_ready)
    return scores_->board(set ? MemberScores::board_of(watched_, *set) : 0).read_pieces(take);
  const std::vector<double> copy = set ? watched_scores(*set) : training_scores();
  take(0, std::as_bytes(std::span(copy)));
}

std::vector<double> Member::watched_scores(size_t set, size_t kept) {
  // DART's running scores are off by the roundings of its rescalings.
  if (kept == rounds() && scores_ && !setup_->dropout.may_drop()) return watched_scores(set);
  return replayed_scores(set, kept);
}

std::vector<double> Member::replayed_scores(size_t set, size_t kept) const {
  const std::shared_ptr<const Dataset> data = watched_[set].given_rows.as_dataset();
  HostScoreboard board(data, outputs());
  const std::vector<Tree> trees = ensemble_.model_trees(kept, *setup_);
  board.add_trees(updates_for(trees, outputs()));
  return {board.scores().begin(), board.scores().end()};
}

Link Member::link(size_t kept) const {
  if (!setup_->is_forest) return setup_->objective->link();
  size_t trees = 0;
  for (const Ensemble::Round& round : ensemble_.rounds().first(kept)) trees += round.trees.size();
  return ensemble_.header().link(trees);
}

Model Member::whole_model(size_t kept) const {
  Model model = ensemble_.header();
  std::ranges::move(ensemble_.model_trees(kept, *setup_), std::back_inserter(model.trees));
  if (!bounds_.empty()) model.add_bounds(bounds_, config().interval);
  return model;
}

Model Member::model(size_t kept) const {
  Model model = whole_model(kept);
  if (config().follows_lightgbm) return model;
  model.forget_unused_values();
  model.data_fingerprint = rows_fingerprint();
  return model;
}

std::span<double> Member::position_biases() {
  RankingObjective* ranking = setup_->objective->ranking();
  return ranking == nullptr ? std::span<double>() : ranking->position_biases();
}

}  // namespace ramet
