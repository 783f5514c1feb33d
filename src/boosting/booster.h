#pragma once

#include <memory>
#include <string>
#include <vector>

#include "boosting/dropout.h"
#include "boosting/leaf_fitting.h"
#include "boosting/row_sampler.h"
#include "boosting/target_encoding.h"
#include "metric/metric.h"
#include "model/model.h"

namespace ramet {

struct MetricValue {
  std::string dataset;
  std::string metric;
  double value = 0;
  bool higher_is_better = false;
  bool is_validation = false;
};

// Trains a model round by round.
//
// Trees are kept as they were grown, and DART's rescaling is a factor beside them. All that happens
// to the scores thus follows from the trees, and replay_round() repeats it to the last bit.
class Booster {
 public:
  // With an `earlier` model, the datasets' initial scores must hold its raw predictions.
  Booster(std::shared_ptr<const Dataset> data, Config config, PhaseTimes& times,
          const Model* earlier = nullptr, Collective& collective = single_process());
  ~Booster();

  // Reports metrics on a dataset from now on. It may be the training set itself.
  void watch(const std::shared_ptr<const Dataset>& data, std::string name);
  // For the rounds to come. The data must have the same binning. On failure nothing changes.
  void reconfigure(std::shared_ptr<const Dataset> data, Config config);

  // With `custom`, fits those gradients instead of the objective's. Returns false if training is
  // finished: no tree found a split, and there is no other sample to try. Such a round is kept only
  // if it is the first.
  bool train_round(std::span<const GradientPair> custom = {});
  // Takes the trees of a round that an identical booster grew.
  void replay_round(std::vector<Tree> trees);
  // Forgets the last round. It replays all the others, on a new learner.
  void roll_back();

  std::vector<MetricValue> evaluate();
  // Of one of the watched datasets, in the order in which they were added.
  std::vector<MetricValue> evaluate(size_t set);
  void read_watched_scores(size_t set, std::span<double> scores);
  size_t watched_sets() const { return watched_.size(); }
  const std::shared_ptr<const Dataset>& watched_data(size_t set) const {
    return watched_[set].data;
  }
  // The link for such scores.
  Link link() const;
  // Raw, as the next round's gradients see them.
  void read_training_scores(std::span<double> scores);

  size_t rounds() const { return rounds_.size(); }
  std::span<const Tree> grown_trees(size_t round) const { return rounds_[round].trees; }
  // Of the first `rounds` rounds.
  Model model(size_t rounds) const;
  Model model() const { return model(rounds()); }

  const Config& config() const;
  const std::shared_ptr<const Dataset>& data() const;
  size_t outputs() const { return header_.outputs; }
  Collective& collective() const { return collective_; }
  std::string device_name() const;
  bool has_validation_metric() const;
  // The only state that does not follow from the trees.
  std::span<double> position_biases();
  // Of all its datasets.
  u64 data_fingerprint(bool narrows_labels = false) const;
  u64 parameter_fingerprint() const;
  u64 forced_splits_fingerprint() const;

 private:
  struct Stage;
  struct Round {
    std::vector<Tree> trees;
    Dropout dropout;
    double factor = 1;
    std::vector<double> position_biases;  // as they were before it
  };
  struct Watched {
    std::string name;
    std::shared_ptr<const Dataset> data;
    std::unique_ptr<Scoreboard> scores;  // null if the learner's own will do
    std::vector<Metric> metrics;
  };

  bool is_forest() const { return header_.averages_rounds; }
  Tree in_model_terms(size_t round, const Tree& grown, double factor) const;
  Watched make_watched(Stage& stage, const std::shared_ptr<const Dataset>& data, std::string name,
                       size_t rounds) const;
  void add_rounds(Scoreboard& scores, const Dataset& data, size_t rounds) const;
  void add_to_training(std::span<const Tree> trees, double factor);
  void add_to_watched(std::span<const Tree> trees, double factor);
  std::vector<double> starting_scores() const;
  Scoreboard& scores_of(Watched& set);
  void restage(std::shared_ptr<const Dataset> data, Config config, size_t kept_rounds);
  void drop_out(const Dropout& dropout, Scoreboard& scores) const;
  Dropout start_round();
  std::vector<Tree> grow(const Dropout& dropout, bool& added);
  void finish_round(const Dropout& dropout, std::vector<Tree> trees, bool added);

  PhaseTimes& times_;
  Collective& collective_;
  std::unique_ptr<Stage> stage_;
  Model header_;  // with the earlier model's trees
  std::vector<Watched> watched_;
  std::vector<Round> rounds_;
  size_t settled_rounds_ =
      0;  // from before a reconfiguration: in the model's terms, and never dropped
  std::vector<double> weights_;  // of the other rounds, for DART
  std::vector<double> biases_;
};

}  // namespace ramet
