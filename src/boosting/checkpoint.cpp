#include "boosting/checkpoint.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "common/section_file.h"
#include "model/model_file.h"

namespace ramet {
namespace {

constexpr SectionFormat kFormat{"\x89RametResume_\r\n\x1a", 1, "checkpoint"};

void require_same_parameters(const Settings& saved, const Settings& now, const std::string& path) {
  for (const Setting& setting : saved) {
    const auto current = std::ranges::find(now, setting.key, &Setting::key);
    if (current == now.end() || current->value == setting.value) continue;
    fail(ErrorKind::kArgument, "{} is of a run with {}={}, not {}", path, setting.key,
         setting.value, current->value);
  }
}

}  // namespace

u64 Checkpoints::data_fingerprint() {
  if (!data_fingerprint_) data_fingerprint_ = booster_.data_fingerprint();
  return *data_fingerprint_;
}

void Checkpoints::mark() {
  // It takes all ranks, which a save cannot count on.
  if (booster_.collective().is_shared()) data_fingerprint();
  marked_rounds_ = booster_.rounds();
  marked_biases_.assign(booster_.position_biases().begin(), booster_.position_biases().end());
}

void Checkpoints::save(const std::string& path, const LearningCurves& curves) {
  if (booster_.collective().rank() != 0) return;
  // Numbers in a model's text read back exactly, so it serves for the trees.
  Model grown = booster_.model(0);
  grown.trees.clear();
  for (size_t round = 0; round < marked_rounds_; ++round) {
    std::ranges::copy(booster_.grown_trees(round), std::back_inserter(grown.trees));
  }
  std::vector<u64> rounds;
  std::vector<double> values;
  for (const LearningCurves::Point& point : curves.points()) {
    if (point.round > marked_rounds_) break;
    rounds.push_back(point.round);
    for (const MetricValue& value : point.values) values.push_back(value.value);
  }
  SectionWriter file(path, kFormat);
  file.write(std::vector{data_fingerprint(), booster_.forced_splits_fingerprint()});
  file.write(model_to_text(grown));
  file.write(rounds);
  file.write(values);
  file.write(marked_biases_);
  file.commit();
}

void Checkpoints::restore(const std::string& path, LearningCurves& curves) {
  if (booster_.rounds() > 0)
    fail(ErrorKind::kArgument, "resume={}: this run has rounds already", path);
  SectionReader file(path, kFormat);
  const auto fingerprints = file.read<std::vector<u64>>();
  const Model grown = model_from_text(file.read<std::string>(), path);
  const auto rounds = file.read<std::vector<u64>>();
  const auto values = file.read<std::vector<double>>();
  const auto biases = file.read<std::vector<double>>();
  file.require_end();
  file.require(fingerprints.size() == 2, "its fingerprints are missing");
  require_same_parameters(grown.parameters, booster_.model(0).parameters, path);
  if (fingerprints[0] != data_fingerprint())
    fail(ErrorKind::kData, "{} is of a run on other training or validation data", path);
  if (fingerprints[1] != booster_.forced_splits_fingerprint())
    fail(ErrorKind::kArgument, "{} is of a run with other forced splits", path);

  const size_t per_round = booster_.outputs() * booster_.config().num_parallel_tree;
  std::vector<MetricValue> metrics = booster_.evaluate();
  file.require(grown.trees.size() % per_round == 0 &&
                   values.size() == rounds.size() * metrics.size() &&
                   biases.size() == booster_.position_biases().size(),
               "its parts do not match");
  for (const Tree* first = grown.trees.data(); first != grown.trees.data() + grown.trees.size();
       first += per_round) {
    booster_.replay_round({first, first + per_round});
  }
  std::ranges::copy(biases, booster_.position_biases().begin());
  auto value = values.begin();
  for (const u64 round : rounds) {
    file.require(round <= booster_.rounds(), "its parts do not match");
    for (MetricValue& metric : metrics) metric.value = *value++;
    curves.add({round, metrics, {}});
  }
  log(LogLevel::kInfo, "resuming after round {} of {}", booster_.rounds(), path);
}

}  // namespace ramet
