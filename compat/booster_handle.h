#pragma once

#include <mutex>

#include "boosting/member.h"
#include "calls.h"
#include "predict/predictor.h"

namespace ramet::compat {

// A predictor that keeps its model alive.
struct KeptPredictor {
  KeptPredictor(std::shared_ptr<const Model> source, Config wanted)
      : model(std::move(source)), config(std::move(wanted)), batches(*model, config) {}

  std::shared_ptr<const Model> model;
  Config config;
  Predictor batches;
};

// What LightGBM's BoosterHandle points to: a model, and perhaps the training that adds to it.
struct BoosterHandle {
  // The fixed trees, and then those of the training's later rounds.
  std::shared_ptr<const Model> model();
  // Fixes all trees. As in LightGBM, the scores of a training do not follow the change.
  Model& model_to_change();
  // Throws if there is none.
  Member& training();
  Member& training_to_change();

  // Its holder may use all else.
  std::mutex mutex;
  Model fixed;
  size_t fixed_rounds = 0;  // of the training, whose trees are among those
  std::unique_ptr<Member> booster;
  std::vector<size_t> sets;  // the booster's number for each of LightGBM's
  std::vector<std::string> metric_names;

  std::shared_ptr<const Model> snapshot;
  std::string predictor_key;
  std::shared_ptr<const KeptPredictor> predictor;
};

// Holds the booster's mutex, with its parameters in force.
int answer_for(BoosterHandle* handle, FunctionRef<void(BoosterHandle&)> body) noexcept;

}  // namespace ramet::compat
