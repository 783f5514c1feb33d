#include "boosting/cross_validation.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/files.h"
#include "dataset/dataset_copy.h"

namespace ramet {
namespace {

std::string fold_style(const Dataset& data, const Config& config) {
  const bool has_queries = !data.targets.query_starts.empty();
  if (config.cv_folds == "auto")
    return has_queries ? "query" : takes_class_labels(config) ? "stratified" : "random";
  if (config.cv_folds != "time" && (config.cv_folds == "query") != has_queries) {
    fail(ErrorKind::kArgument, "cv_folds={}: the data has {}", config.cv_folds,
         has_queries ? "queries, which must stay whole" : "no queries");
  }
  return config.cv_folds;
}

}  // namespace

std::vector<Fold> make_folds(const Dataset& data, const Config& config) {
  // What is dealt out is rows, or whole queries.
  const Targets& targets = data.targets;
  const std::string style = fold_style(data, config);
  const bool in_time = style == "time";
  const size_t units = targets.query_starts.empty() ? data.rows : targets.queries();
  const size_t parts = config.nfold + (in_time ? 1 : 0);
  if (units < parts)
    fail(ErrorKind::kArgument, "nfold={}: there are only {} rows or queries", config.nfold, units);
  std::vector<u32> order(units);
  std::iota(order.begin(), order.end(), 0);
  const u64 key = config.random_key(RandomStream::kFolds, 0);
  const bool stratifies = style == "stratified";
  if (!in_time)
    std::ranges::sort(order, {}, [&](u32 unit) {
      return std::pair(stratifies ? targets.labels[unit] : 0, mix(key, unit));
    });
  std::vector<size_t> part_of(units);
  for (size_t i = 0; i < units; ++i) part_of[order[i]] = in_time ? i * parts / units : i % parts;

  std::vector<Fold> folds(config.nfold);
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    const size_t own = in_time ? fold + 1 : fold;
    for (u32 row = 0, unit = 0; row < data.rows; ++row) {
      if (part_of[unit] == own) {
        folds[fold].held_out.push_back(row);
      } else if (!in_time || part_of[unit] < own) {
        folds[fold].training.push_back(row);
      }
      if (targets.query_starts.empty() || row + 1 == targets.query_starts[unit + 1]) ++unit;
    }
  }
  return folds;
}

LearningCurves::Point cross_validate(const Dataset& data, const Config& wanted, PhaseTimes& times,
                                     const RoundCallback& on_round) {
  // A fold may lack the last class.
  Config config = wanted;
  config.apply(
      {{"num_class", std::to_string(Objective(config, data, single_process()).outputs()), {}}});
  std::vector<std::unique_ptr<Booster>> owners;
  std::vector<Booster*> boosters;
  for (const Fold& fold : make_folds(data, config)) {
    const auto training = std::make_shared<Dataset>(copy_rows(data, fold.training));
    Booster& booster = *owners.emplace_back(std::make_unique<Booster>(training, config, times));
    if (config.is_provide_training_metric) booster.watch(training, "training");
    booster.watch(std::make_shared<Dataset>(copy_rows(data, fold.held_out)), "cv");
    boosters.push_back(&booster);
  }
  if (!boosters[0]->has_validation_metric()) fail(ErrorKind::kArgument, "task=cv needs a metric");
  LearningCurves curves(config);
  const size_t rounds = run_rounds(boosters, curves, on_round);
  if (!config.metrics_file.empty()) write_file(config.metrics_file, curves.to_csv());
  return curves.stopping_point() != nullptr ? *curves.stopping_point()
                                            : evaluate_all(boosters, rounds);
}

}  // namespace ramet
