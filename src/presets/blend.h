#pragma once

#include "presets/recipe_trials.h"

namespace ramet {

// Finds the mean of recipes' raw scores that does best on their held-out rows.
class BlendSearch {
 public:
  BlendSearch(const RecipeTrials& trials, Collective& collective);

  // How often each recipe is picked, when `picks` times the one is added that helps most. The rows
  // of the fold `left_out` have no say.
  std::vector<size_t> pick(size_t picks, std::optional<size_t> left_out = std::nullopt);

  // The mean metric of the folds, each under the blend that the others pick.
  double estimate(size_t picks);

 private:
  struct Judge {
    std::shared_ptr<const Dataset> rows;
    Metric metric;
    std::vector<std::vector<double>> scores;  // of each recipe
  };

  // Of each fold.
  const std::vector<double>& metrics_of(const std::vector<size_t>& counts);

  std::vector<Judge> folds_;
  size_t outputs_;
  std::map<std::vector<size_t>, std::vector<double>> known_;
};

}  // namespace ramet
