#pragma once

#include <memory>
#include <vector>

#include "boosting/ensemble.h"
#include "boosting/watched_set.h"

namespace ramet {

// A member's scores while it has a seat on a learner: those of its training data, and those of each
// watched set that has its own.
class MemberScores {
 public:
  // The scores as the host keeps them while the member waits for a seat.
  using Parked = std::vector<std::vector<double>>;

  static SeatRequest request_seat(const MemberSetup& setup, std::span<const WatchedSet> sets);
  // On a seat that was made for that request.
  MemberScores(std::shared_ptr<SerialTreeLearner> learner, size_t seat, const MemberSetup& setup,
               std::span<const WatchedSet> sets);

  // Board 0 has the training scores.
  static size_t board_of(std::span<const WatchedSet> sets, size_t set);

  SerialTreeLearner& learner() const { return *learner_; }
  size_t seat() const { return seat_; }
  Scoreboard& training() const { return board(0); }
  Scoreboard& board(size_t number) const { return *boards_[number].scores; }

  // The scores of a new seat are brought up to date in one of these two ways.
  void replay(const Ensemble& ensemble, const MemberSetup& setup) const;
  void unpark(const Parked& parked) const;
  Parked park() const;

  void add_to_training(std::span<const TreeUpdate> updates) const { add(training(), updates); }
  // Adds a round's trees, and the rescaled ones that were taken out of the training scores for it.
  // `dart` is as it was before the round.
  void finish_round(const Ensemble& ensemble, const MemberSetup& setup,
                    const Ensemble::Round& round, const DartWeights& dart,
                    bool is_in_training_scores) const;

 private:
  struct Board {
    Scoreboard* scores;
    std::shared_ptr<const Dataset> data;
  };

  static void add(Scoreboard& board, std::span<const TreeUpdate> updates) {
    if (!updates.empty()) board.add_trees(updates);
  }
  void add_constants(std::span<const double> values, double factor) const;
  // For trees as they were grown.
  void add_to_watched(const MemberSetup& setup, std::vector<TreeUpdate> updates) const;

  std::shared_ptr<SerialTreeLearner> learner_;
  size_t seat_;
  size_t outputs_;
  std::vector<Board> boards_;
};

}  // namespace ramet
