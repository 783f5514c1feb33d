#pragma once

#include <span>

#include "config/config.h"
#include "io/feature_match.h"
#include "model/model.h"

namespace ramet {

enum class Output { kPredictions, kRawScores, kLeaves, kContributions, kInteractions };

// What the prediction parameters ask of a model, which must outlive this.
struct Request {
  Request(const Model& source, const Config& config);

  size_t outputs() const { return model.outputs; }
  size_t rounds() const { return trees.size() / outputs(); }
  bool explains() const { return output >= Output::kContributions; }
  // Of a row's results as the engines give them, with contributions of derived features too.
  size_t width() const { return width_for(model.schema.all_features()); }
  size_t width_for(size_t features) const;
  bool checks_margin_at(size_t round) const {
    return stop_rounds > 0 && round > 0 && round % stop_rounds == 0;
  }
  // What to read of a table's features. `by_name` says how they are matched.
  Needs needs(bool by_name) const;
  // Raises an alert if the model was trained with offsets. Call it where the rows have none.
  void report_missing_offsets(std::string_view source) const;
  // Turns the raw scores of some rows into what was asked for.
  void finish_scores(std::span<double> scores) const;
  void finish_in_parallel(std::span<double> scores) const;

  const Model& model;
  std::span<const Tree> trees;
  Output output = Output::kPredictions;
  Link link;
  Preparation preparation;
  size_t stop_rounds = 0;  // 0 without early exit
  double stop_margin = 0;
  bool checks_shape;
  // On contributions. A random forest's then add up to the mean of its trees, which it predicts
  // from.
  double contribution_scale;
  std::optional<size_t> offset_feature;

 private:
  Needs needs_;
};

}  // namespace ramet
