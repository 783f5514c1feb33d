#include "boosting/member_scores.h"

#include "treelearner/cpu/host_scoreboard.h"

namespace ramet {

SeatRequest MemberScores::request_seat(const MemberSetup& setup, std::span<const WatchedSet> sets) {
  // Under early stopping the rounds are only a limit, and the patience says more of the run's
  // length.
  constexpr size_t kPatiencesInRun = 5;
  const int patience = setup.config.early_stopping_round;
  const size_t likely_rounds =
      patience > 0 ? std::max<size_t>(100, kPatiencesInRun * patience) : SIZE_MAX;
  SeatRequest request{
      &setup.grower, {}, {}, std::min<size_t>(setup.config.num_iterations, likely_rounds)};
  for (const WatchedSet& set : sets) {
    if (!set.uses_training_scores) {
      request.other_data.push_back(set.scored_rows.data());
    } else if (set.is_validation) {
      request.held_out.push_back(set.scored_rows);
    }
  }
  return request;
}

MemberScores::MemberScores(std::shared_ptr<SerialTreeLearner> learner, size_t seat,
                           const MemberSetup& setup, std::span<const WatchedSet> sets)
    : learner_(std::move(learner)), seat_(seat), outputs_(setup.outputs()) {
  boards_.push_back({&learner_->scores(seat, 0), setup.grower.rows().data()});
  for (const WatchedSet& set : sets) {
    if (!set.uses_training_scores)
      boards_.push_back({&learner_->scores(seat, boards_.size()), set.scored_rows.data()});
  }
}

size_t MemberScores::board_of(std::span<const WatchedSet> sets, size_t set) {
  if (sets[set].uses_training_scores) return 0;
  return std::ranges::count(sets.first(set + 1), false, &WatchedSet::uses_training_scores);
}

MemberScores::Parked MemberScores::park() const {
  Parked parked;
  for (const Board& board : boards_)
    board.scores->read(parked.emplace_back(board.data->rows * outputs_));
  return parked;
}

void MemberScores::unpark(const Parked& parked) const {
  for (size_t board = 0; board < boards_.size(); ++board)
    boards_[board].scores->write(parked[board]);
}

void MemberScores::add_constants(std::span<const double> values, double factor) const {
  std::vector<Tree> trees;
  trees.reserve(values.size());
  for (const double value : values) trees.push_back(Tree::constant(value, 0));
  add_to_training(updates_for(trees, outputs_, factor));
}

void MemberScores::add_to_watched(const MemberSetup& setup, std::vector<TreeUpdate> updates) const {
  if (boards_.size() == 1) return;
  std::vector<Tree> decoded(setup.encoding ? updates.size() : 0);
  for (size_t i = 0; i < decoded.size(); ++i)
    updates[i].tree = &(decoded[i] = setup.decode(*updates[i].tree));
  for (const Board& board : std::span(boards_).subspan(1)) add(*board.scores, updates);
}

void MemberScores::finish_round(const Ensemble& ensemble, const MemberSetup& setup,
                                const Ensemble::Round& round, const DartWeights& dart,
                                bool is_in_training_scores) const {
  const std::vector<TreeUpdate> updates = updates_for(round.trees, outputs_);
  if (!setup.is_forest && !is_in_training_scores) {
    // The first trees hold the initial scores, so those leave the scores, which become exactly
    // zero.
    if (ensemble.settled_rounds() == 0 && dart.factors.empty())
      add_constants(ensemble.initial_scores(), -1);
    add_to_training(updates);
  }
  add_to_watched(setup, updates);
  add_to_watched(setup, ensemble.dropped_trees(round.dropout, dart, round.dropout.kept - 1));
  add_to_training(ensemble.dropped_trees(round.dropout, dart, round.dropout.kept));
}

void MemberScores::replay(const Ensemble& ensemble, const MemberSetup& setup) const {
  const std::vector<Tree> settled = ensemble.model_trees(ensemble.settled_rounds(), setup);
  const std::vector<TreeUpdate> updates = updates_for(settled, outputs_);
  for (const Board& board : std::span(boards_).subspan(1)) add(*board.scores, updates);
  if (setup.is_forest || settled.empty()) {
    add_constants(ensemble.initial_scores(), 1);
  } else if (!setup.encoding) {
    add_to_training(updates);
  } else {
    // Settled trees split on categories, where the learner has their label means.
    HostScoreboard plain(setup.rows.data(), outputs_);
    plain.add_trees(updates);
    training().write(plain.scores());
  }
  DartWeights dart;
  for (const Ensemble::Round& round : ensemble.rounds().subspan(ensemble.settled_rounds())) {
    add_to_training(ensemble.dropped_trees(round.dropout, dart, -1));
    finish_round(ensemble, setup, round, dart, false);
    dart.add_round(round.dropout);
  }
}

}  // namespace ramet
