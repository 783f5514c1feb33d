#include "boosting/training.h"

#include <algorithm>

#include "boosting/checkpoint.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "config/task_files.h"
#include "model/model_file.h"

namespace ramet {
namespace {

void save_after_failure(Checkpoints& checkpoints, const std::string& path,
                        const LearningCurves& curves) {
  if (checkpoints.marked_rounds() == 0) return;
  try {
    checkpoints.save(path, curves);
    log(LogLevel::kWarning, "failed after round {}; add resume={} to finish",
        checkpoints.marked_rounds(), path);
  } catch (const std::exception& error) {
    log(LogLevel::kWarning, "no checkpoint could be saved: {}", error.what());
  }
}

}  // namespace

LearningCurves::Point evaluate_all(std::span<Booster* const> boosters, size_t round) {
  std::vector<std::vector<MetricValue>> folds;
  for (Booster* booster : boosters) folds.push_back(booster->evaluate());
  LearningCurves::Point point{round, folds[0], {}};
  const auto count = static_cast<double>(folds.size());
  for (size_t i = 0; i < point.values.size() && folds.size() > 1; ++i) {
    double sum = 0;
    for (const auto& fold : folds) sum += fold[i].value;
    const double mean = point.values[i].value = sum / count;
    double squares = 0;
    for (const auto& fold : folds) squares += (fold[i].value - mean) * (fold[i].value - mean);
    point.spreads.push_back(std::sqrt(squares / count));
  }
  return point;
}

size_t run_rounds(std::span<Booster* const> boosters, LearningCurves& curves,
                  const RoundCallback& on_round) {
  const Config& config = boosters[0]->config();
  const bool stops_early = config.early_stopping_round > 0 && boosters[0]->has_validation_metric();
  if (config.early_stopping_round > 0 && !stops_early) {
    alert("early_stopping_round has no effect without a validation set and a metric");
  }
  // Ranks may differ in what they log, but all must evaluate together.
  Collective& collective = boosters[0]->collective();
  const bool evaluates_all = stops_early || collective.any(!config.metrics_file.empty());
  const auto last = static_cast<size_t>(config.num_iterations);
  size_t round = boosters[0]->rounds();
  while (round < last && curves.stopping_point() == nullptr) {
    if (std::ranges::count_if(boosters, [](Booster* booster) { return booster->train_round(); }) ==
        0) {
      log(LogLevel::kWarning, "stopping after {} rounds: no leaf has a split that meets the limits",
          round);
      return boosters[0]->rounds();
    }
    ++round;
    const bool reports =
        is_logged(LogLevel::kInfo) && (round % config.metric_freq == 0 || round == last);
    if (evaluates_all || collective.any(reports)) curves.add(evaluate_all(boosters, round));
    if (reports && !curves.points().back().values.empty())
      log(LogLevel::kInfo, "{}", describe(curves.points().back()));
    if (on_round && !on_round(round)) return round;
  }
  if (curves.stopping_point() == nullptr) return round;
  log(LogLevel::kInfo, "stopping early; keeping {}", describe(*curves.stopping_point()));
  return curves.stopping_point()->round;
}

TrainingResult run_training(Booster& booster, const RoundCallback& on_round) {
  const Config& config = booster.config();
  Checkpoints checkpoints(booster);
  checkpoints.mark();
  if (is_logged(LogLevel::kInfo)) {
    log(LogLevel::kInfo, "fingerprints: data {:016x}, parameters {:016x}",
        checkpoints.data_fingerprint(), booster.parameter_fingerprint());
  }
  LearningCurves curves(config);
  if (!config.resume.empty()) checkpoints.restore(config.resume, curves);
  checkpoints.mark();

  const std::string path = checkpoint_path(config);
  const bool may_save = config.snapshot_freq > 0 || config.is_given("output_model");
  bool is_broken_off = false;
  size_t kept = 0;
  try {
    kept = run_rounds(std::array{&booster}, curves, [&](size_t rounds) {
      checkpoints.mark();
      is_broken_off = booster.collective().any(on_round && !on_round(rounds));
      if (is_broken_off ? may_save : config.snapshot_freq > 0 && rounds % config.snapshot_freq == 0)
        checkpoints.save(path, curves);
      return !is_broken_off;
    });
  } catch (const std::exception&) {
    if (may_save) save_after_failure(checkpoints, path, curves);
    throw;
  }
  return {is_broken_off ? std::nullopt : std::optional(booster.model(kept)),
          config.metrics_file.empty() ? std::string() : curves.to_csv()};
}

void write_reports(const TrainingResult& result, const Config& config) {
  if (!config.metrics_file.empty()) write_file(config.metrics_file, result.metrics_csv);
  if (result.model && !config.importance_file.empty())
    write_file(config.importance_file, importance_as_csv(*result.model));
}

}  // namespace ramet
