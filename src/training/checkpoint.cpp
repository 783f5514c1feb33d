#include "training/checkpoint.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "common/fingerprint.h"
#include "common/log.h"
#include "common/section_file.h"
#include "dataset/data_fingerprint.h"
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

u64 forced_splits_fingerprint(const Member& member) {
  Fingerprint fingerprint;
  fingerprint.add(
      read_forced_splits(member.config().forcedsplits_filename, *member.setup().data().binning));
  return fingerprint.value();
}

}  // namespace

std::function<u64()> deferred_data_fingerprint(const Member& member, bool narrows_labels) {
  std::vector<std::optional<RowSet>> sets{member.rows()};
  for (const WatchedSet& set : member.watched())
    sets.push_back(set.is_validation ? std::optional(set.given_rows) : std::nullopt);
  return [sets, narrows_labels, &collective = member.collective()] {
    Fingerprint fingerprint;
    for (const std::optional<RowSet>& rows : sets)
      fingerprint.add_word(rows ? fingerprint_of(*rows, collective, narrows_labels) : 0);
    return fingerprint.value();
  };
}

u64 data_fingerprint(const Member& member, bool narrows_labels) {
  return deferred_data_fingerprint(member, narrows_labels)();
}

u64 parameter_fingerprint(const Member& member) {
  Fingerprint fingerprint;
  for (const Setting& setting : member.ensemble().header().parameters)
    fingerprint.add(setting.key + '=' + setting.value);
  fingerprint.add_word(forced_splits_fingerprint(member));
  return fingerprint.value();
}

u64 Checkpoints::own_data_fingerprint() {
  if (!data_fingerprint_) data_fingerprint_ = data_fingerprint(member_);
  return *data_fingerprint_;
}

void Checkpoints::mark() {
  // It takes all ranks, which a save cannot count on.
  if (member_.collective().is_shared()) own_data_fingerprint();
  marked_rounds_ = member_.rounds();
  marked_biases_.assign(member_.position_biases().begin(), member_.position_biases().end());
}

void Checkpoints::save(const std::string& path, const LearningCurves& curves) {
  if (member_.collective().rank() != 0) return;
  // If this save fails, or someone has changed the file, it is written anew.
  std::error_code is_absent;
  const size_t bytes = std::exchange(saved_bytes_, 0);
  const bool appends = bytes > 0 && std::filesystem::file_size(path, is_absent) == bytes;
  const size_t first = appends ? saved_rounds_ : 0;

  // Numbers in a model's text read back exactly, so it serves for the trees.
  Model grown;
  if (!appends) grown.parameters = parameters_;
  grown.schema.features = member_.ensemble().header().schema.all_features();
  grown.feature_infos.resize(grown.schema.features, std::string(kUnusedFeatureInfo));
  for (size_t round = first; round < marked_rounds_; ++round) {
    std::ranges::copy(member_.ensemble().rounds()[round].trees, std::back_inserter(grown.trees));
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
  if (!appends) file.write(std::vector{own_data_fingerprint(), forced_splits_fingerprint(member_)});
  file.write(model_to_text(grown));
  file.write(rounds);
  file.write(values);
  file.write(marked_biases_);
  file.commit();
  saved_rounds_ = marked_rounds_;
  saved_bytes_ = file.size();
}

Settings parameters_of_checkpoint(const std::string& path) {
  return SavedRun(path).grown.parameters;
}

Config with_columns_of_checkpoint(Config config) {
  if (config.resume.empty() || !config.input_model.empty() ||
      !has_signature(config.resume, kFormat))
    return config;
  const SavedRun saved(config.resume);
  if (saved.file.version() == 1) {
    config.categorical_feature = saved.grown.parameter("categorical_feature");
    config.resumes_format_1 = true;
  }
  return config;
}

void Checkpoints::restore(const std::string& path, LearningCurves& curves,
                          FunctionRef<void(size_t)> before_round,
                          FunctionRef<std::vector<MetricValue>()> evaluate) {
  if (member_.rounds() > 0)
    fail(ErrorKind::kArgument, "resume={}: this run has rounds already", path);
  const auto [file, fingerprints, grown, rounds, values, biases] = SavedRun(path);
  require_same_parameters(grown.parameters, parameters_, path);
  if (fingerprints[0] !=
      (file.version() == 1 ? data_fingerprint(member_, true) : own_data_fingerprint()))
    fail(ErrorKind::kData, "{} is of a run on other training or validation data", path);
  if (fingerprints[1] != forced_splits_fingerprint(member_))
    fail(ErrorKind::kArgument, "{} is of a run with other forced splits", path);

  for (std::span<const Tree> trees = grown.trees; !trees.empty();) {
    before_round(member_.rounds());
    const size_t count = member_.outputs() * member_.config().num_parallel_tree;
    file.require(count <= trees.size(), "its parts do not match");
    member_.replay_round({trees.begin(), trees.begin() + static_cast<std::ptrdiff_t>(count)});
    trees = trees.subspan(count);
  }
  std::vector<MetricValue> metrics = evaluate();
  if (values.size() != rounds.size() * metrics.size())
    fail(ErrorKind::kArgument, "{} is of a run with other metrics", path);
  file.require(biases.size() == member_.position_biases().size(), "its parts do not match");
  std::ranges::copy(biases, member_.position_biases().begin());
  auto value = values.begin();
  for (const u64 round : rounds) {
    file.require(round <= member_.rounds(), "its parts do not match");
    for (MetricValue& metric : metrics) metric.value = *value++;
    curves.add({round, metrics, {}});
  }
  log(LogLevel::kInfo, "resuming after round {} of {}", member_.rounds(), path);
}

}  // namespace ramet
