#include "boosting/checkpoint.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "common/log.h"
#include "common/section_file.h"
#include "model/model_file.h"

namespace ramet {
namespace {

// The fingerprints, then a part for each save: trees, evaluated rounds, their metrics, and position
// biases. Format 1 has one part.
constexpr SectionFormat kFormat{"\x89RametResume_\r\n\x1a", 2, "checkpoint"};
constexpr size_t kSectionsOfPart = 4;

struct SavedRun {
  explicit SavedRun(const std::string& path) : file(path, kFormat) {
    fingerprints = file.read<std::vector<u64>>();
    file.require(fingerprints.size() == 2, "its fingerprints are missing");
    grown = model_from_text(file.read<std::string>(), path);
    read_metrics();
    // A crash may have cut the last part short. The run then goes on from the one before.
    while (file.has_sections(kSectionsOfPart)) {
      std::ranges::move(model_from_text(file.read<std::string>(), path).trees,
                        std::back_inserter(grown.trees));
      read_metrics();
    }
  }

  void read_metrics() {
    std::ranges::copy(file.read<std::vector<u64>>(), std::back_inserter(rounds));
    std::ranges::copy(file.read<std::vector<double>>(), std::back_inserter(values));
    biases = file.read<std::vector<double>>();
  }

  SectionReader file;
  std::vector<u64> fingerprints;
  Model grown;
  std::vector<u64> rounds;
  std::vector<double> values;
  std::vector<double> biases;
};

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
  // If this save fails, or someone has changed the file, it is written anew.
  std::error_code is_absent;
  const size_t bytes = std::exchange(saved_bytes_, 0);
  const bool appends = bytes > 0 && std::filesystem::file_size(path, is_absent) == bytes;
  const size_t first = appends ? saved_rounds_ : 0;

  // Numbers in a model's text read back exactly, so it serves for the trees.
  Model grown = appends ? Model() : booster_.model(0);
  grown.trees.clear();
  grown.schema.features = booster_.data()->binning->schema.features;
  grown.feature_infos.resize(grown.schema.features, std::string(kUnusedFeatureInfo));
  for (size_t round = first; round < marked_rounds_; ++round) {
    std::ranges::copy(booster_.grown_trees(round), std::back_inserter(grown.trees));
  }
  std::vector<u64> rounds;
  std::vector<double> values;
  for (auto point =
           std::ranges::upper_bound(curves.points(), first, {}, &LearningCurves::Point::round);
       point != curves.points().end() && point->round <= marked_rounds_; ++point) {
    rounds.push_back(point->round);
    for (const MetricValue& value : point->values) values.push_back(value.value);
  }

  SectionWriter file = appends ? SectionWriter(path, bytes) : SectionWriter(path, kFormat);
  if (!appends) file.write(std::vector{data_fingerprint(), booster_.forced_splits_fingerprint()});
  file.write(model_to_text(grown));
  file.write(rounds);
  file.write(values);
  file.write(marked_biases_);
  file.commit();
  saved_rounds_ = marked_rounds_;
  saved_bytes_ = file.size();
}

Config with_columns_of_checkpoint(Config config) {
  if (config.resume.empty() || !config.input_model.empty()) return config;
  const SavedRun saved(config.resume);
  if (saved.file.version() == 1) {
    config.categorical_feature = saved.grown.parameter("categorical_feature");
    config.lists_all_categories = true;
  }
  return config;
}

void Checkpoints::restore(const std::string& path, LearningCurves& curves) {
  if (booster_.rounds() > 0)
    fail(ErrorKind::kArgument, "resume={}: this run has rounds already", path);
  const auto [file, fingerprints, grown, rounds, values, biases] = SavedRun(path);
  require_same_parameters(grown.parameters, booster_.model(0).parameters, path);
  if (fingerprints[0] !=
      (file.version() == 1 ? booster_.data_fingerprint(true) : data_fingerprint()))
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
