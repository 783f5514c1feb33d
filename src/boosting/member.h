#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "boosting/member_scores.h"

namespace ramet {

// One model in training. It can be seated on a learner together with others; if it has no seat when
// it needs its scores, it gets a learner of its own.
class Member {
 public:
  // With an `earlier` model, the datasets' initial scores must hold its raw predictions, and its
  // objective and constraints stand in for those that the config leaves out.
  Member(RowSet rows, const Config& config, const Model* earlier = nullptr,
         Collective& collective = single_process());

  // Reports metrics on these rows from now on. They may be the training rows themselves.
  void watch(RowSet rows, std::string name);
  // For the rounds to come. The rows must have the same binning. Other parameters leave the scores
  // where they are; other rows have all rounds scored again. On failure nothing changes.
  void reconfigure(RowSet rows, Config config);
  // Drops all rounds, and takes other rows and parameters. It goes on watching the same sets. The
  // rows may have features that are derived from those of the old ones.
  void start_again(RowSet rows, const Config& config, const Model* earlier);

  // Starts again from `earlier` and the model's trees, with no rounds left to train. `scored` gives
  // a copy of some rows that has the model's scores added to its initial ones.
  void take_finished(Model model, const Config& config, const Model* earlier,
                     FunctionRef<RowSet(const RowSet&)> scored);
  // Whether either has happened.
  bool has_preset() const { return has_preset_; }

  // Keeps only the first rounds. The scores are replayed from those when they are next needed.
  void roll_back_to(size_t kept);

  // Forgets what a round has changed that was left unfinished, or has been taken back. It had
  // started with these position biases.
  void restart_round(std::span<const double> biases);

  // For the next round, under `objective=custom`: all rows of the first output, then of the second.
  void set_gradients(std::span<const GradientPair> pairs);
  // The same from elsewhere, such as another device. The round fetches them when it needs them.
  using PairSource = std::function<void(size_t offset, std::span<std::byte> piece)>;
  void set_gradients(PairSource fill_pairs);
  // By itself; see round.h. Returns whether it can go on.
  bool train_round();
  // Takes the trees of a round that an identical member grew.
  void replay_round(std::vector<Tree> trees);

  // Of one watched set, or of all.
  Later<std::vector<MetricValue>> evaluate(std::optional<size_t> set = std::nullopt);
  // Raw, laid out like gradients. Those of training are the ones that the next gradients follow
  // from.
  std::vector<double> training_scores();
  std::vector<double> watched_scores(size_t set);
  // The same for those of training, or of a watched set, without a copy of them all where it can.
  void read_scores(std::optional<size_t> set, TakePiece take);
  // Of a watched set, by the model of that many rounds.
  std::vector<double> watched_scores(size_t set, size_t kept);
  // The same from the trees alone, on the host. Threads may call it at once.
  std::vector<double> replayed_scores(size_t set, size_t kept) const;
  // For watched scores.
  Link link(size_t kept) const;
  Link link() const { return link(rounds()); }

  size_t rounds() const { return ensemble_.rounds().size(); }
  // In a whole run.
  size_t wanted_rounds() const { return is_finished_ ? 0 : config().num_iterations; }
  // Of the first `kept` rounds.
  Model model(size_t kept) const;
  Model model() const { return model(rounds()); }
  // The same with all categories and derived features, whether its trees use them or not.
  Model whole_model(size_t kept) const;
  // Under `interval`, once its run has ended: the trees for Model::add_bounds. A new round drops
  // them.
  std::span<const Tree> bounds() const { return bounds_; }
  void set_bounds(std::vector<Tree> bounds) { bounds_ = std::move(bounds); }
  // For each row, by its finished model.
  size_t predictions_per_row() const { return config().interval > 0 ? 3 : outputs(); }

  const MemberSetup& setup() const { return *setup_; }
  const Config& config() const { return setup_->config; }
  const RowSet& rows() const { return setup_->given_rows; }
  size_t outputs() const { return setup_->outputs(); }
  const Ensemble& ensemble() const { return ensemble_; }
  std::span<const WatchedSet> watched() const { return watched_; }
  Collective& collective() const { return collective_; }
  // The only state that does not follow from the trees.
  std::span<double> position_biases();
  // Of the rows that it was given to train on, in 16 hexadecimal digits.
  std::string rows_fingerprint() const;
  // Where it last had a seat.
  const std::string& device_name() const { return device_name_; }

  SeatRequest request_seat() const { return MemberScores::request_seat(*setup_, watched_); }
  void take_seat(std::shared_ptr<SerialTreeLearner> learner, size_t seat);
  // Unless it takes its scores along, they are replayed if they are needed again.
  void leave_seat(bool keeps_scores);
  bool is_seated() const { return scores_.has_value(); }
  MemberScores& scores();

 private:
  friend class RoundDraft;

  void add_round(Ensemble::Round round, bool is_in_training_scores);
  // For all rows of its dataset. Parked scores are read where they are.
  std::vector<double> read_board(size_t board, const Dataset& data);
  void require_custom_objective() const;
  // The rows, with the derived features of the training rows if they lack those.
  RowSet with_own_features(RowSet rows) const;
  // `convert` gives what takes the place of each watched set other than the training rows.
  void start_with(RowSet rows, const Config& config, const Model* earlier,
                  FunctionRef<RowSet(const RowSet&)> convert);
  // Tells a new policy which features the model has paid for already.
  void pay_for_trees();

  Collective& collective_;
  std::unique_ptr<MemberSetup> setup_;
  Ensemble ensemble_;
  std::shared_future<u64> rows_fingerprint_;
  std::vector<Tree> bounds_;
  std::vector<WatchedSet> watched_;
  std::optional<MemberScores> scores_;
  MemberScores::Parked parked_scores_;
  PairSource custom_gradients_;  // for all rows of the dataset
  std::string device_name_;
  bool has_preset_ = false;
  bool is_finished_ = false;
};

}  // namespace ramet
