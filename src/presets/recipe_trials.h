#pragma once

#include "presets/feature_maker.h"
#include "presets/recipes.h"
#include "training/folds.h"
#include "training/inner_runs.h"

namespace ramet {

// What a preset works with.
struct PresetTask {
  PresetTask(const Member& member, Config wanted, const Model* earlier_model, Progress on_progress);

  std::vector<Fold> folds(size_t most) const { return inner_folds(rows, config, most, collective); }
  // Quietly, a member on each of the sets, with no rows held out. Throws BrokenOff.
  std::deque<Member> train(std::span<const RowSet> sets, std::span<const Config> configs) const;

  Config config;
  const Model* earlier;
  Collective& collective;
  Progress progress;
  RowSet rows;  // a whole dataset
  TableFacts facts;
  FeatureMaker features;
};

// The metric that recipes are compared by: the objective's own loss, which is less noisy than
// accuracy or AUC, and is what all members minimise.
Settings judging_metric(const Config& config, const Objective& objective);

// The gain of each feature in a quick model, for FeatureMaker::rich.
std::vector<std::vector<double>> scout_gains(const PresetTask& task, std::span<const RowSet> rows);

// Trains recipes on folds, all at once, until their held-out loss stops falling.
class RecipeTrials {
 public:
  // A fold's held-out rows may be of a validation set.
  RecipeTrials(const PresetTask& task, std::span<const Fold> folds, std::span<const Recipe> recipes,
               const Settings& metric, int most_rounds);

  size_t size() const { return jobs_.size(); }
  const Job& job(size_t recipe) const { return jobs_[recipe]; }
  size_t rounds(size_t recipe) const { return std::max<size_t>(jobs_[recipe].kept().round, 1); }
  const MetricValue& result(size_t recipe) const { return jobs_[recipe].kept().values[0]; }
  // The first of those with the best result.
  size_t winner() const;

 private:
  std::deque<Member> members_;
  std::vector<Job> jobs_;
};

// Lower is better, and NaN is worst.
double as_loss(double value, bool higher_is_better);

}  // namespace ramet
