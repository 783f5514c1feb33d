#pragma once

#include <memory>
#include <string>
#include <vector>

#include "metric/metric.h"
#include "model/model.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

struct MetricValue {
  std::string dataset;
  std::string metric;
  double value = 0;
  bool higher_is_better = false;
  bool is_validation = false;
};

// Trains a model round by round.
class Booster {
 public:
  Booster(std::shared_ptr<const Dataset> data, Config config, PhaseTimes& times,
          Collective& collective = single_process());

  // Reports metrics on a dataset from now on. It may be the training set itself.
  void watch(std::shared_ptr<const Dataset> data, std::string name);

  // Returns false if no tree found a split. Such a round is kept only if it is the first.
  bool train_round();
  std::vector<MetricValue> evaluate();

  const Config& config() const { return config_; }
  std::string device_name() const { return learner_->device_name(); }
  const Model& model() const { return model_; }
  bool has_validation_metric() const;

 private:
  struct Watched {
    std::string name;
    std::shared_ptr<const Dataset> data;
    std::unique_ptr<Scoreboard> scores;  // null for the training set
    std::vector<Metric> metrics;
  };

  std::vector<TreeUpdate> updates_for(std::span<const Tree> trees) const;
  void add_to_validation(std::span<const TreeUpdate> updates);
  std::vector<double> start_from_average();

  std::shared_ptr<const Dataset> data_;
  Config config_;
  PhaseTimes& times_;
  Collective& collective_;
  Objective objective_;
  Model model_;
  std::unique_ptr<SerialTreeLearner> learner_;
  std::vector<Watched> watched_;
  bool is_exhausted_ = false;
};

}  // namespace ramet
