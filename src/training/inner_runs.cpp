#include "training/inner_runs.h"

#include <set>

#include "common/log.h"

namespace ramet {
namespace {

// Rows, queries or groups: whatever is dealt to folds. Groups are counted only up to `enough`.
size_t count_units(const RowSet& rows, size_t enough, Collective& collective) {
  const Targets& targets = rows.targets();
  if (collective.any(!targets.fold_groups.empty())) {
    std::set<u64> own;
    for (size_t i = 0; i < rows.size() && own.size() < enough; ++i)
      own.insert(targets.fold_groups[i]);
    const std::vector<u64> all = collective.gather_items(std::vector(own.begin(), own.end()));
    return std::min(enough, std::set(all.begin(), all.end()).size());
  }
  const size_t queries = collective.total(targets.queries());
  return queries > 0 ? queries : collective.total(rows.size());
}

RowSet weighted_rows(const RowSet& rows, Collective& collective) {
  if (!collective.any(rows.targets().has_weightless_rows())) return rows;
  std::vector<u32> kept;
  for (u32 row = 0; row < rows.size(); ++row) {
    if (rows.targets().weight(row) > 0) kept.push_back(row);
  }
  return {rows.data(), std::move(kept), collective};
}

// One that holds out all events, or all labels of a target, has nothing to learn from.
bool can_be_trained_on(const RowSet& rows, Collective& collective) {
  const Targets& targets = rows.targets();
  std::vector<i64> known(count_targets(rows, collective));
  for (size_t target = 0; target < known.size(); ++target) {
    for (size_t rank = 0; rank < rows.size() && known[target] == 0; ++rank)
      known[target] = !std::isnan(targets.label(rank, target)) && targets.event(rank) != 0 ? 1 : 0;
  }
  collective.sum(known);
  return std::ranges::count(known, 0) == 0;
}

}  // namespace

QuietScope::QuietScope() : outer_(exchange_verbosity(-1)) {
  if (outer_ >= static_cast<int>(LogLevel::kDebug)) exchange_verbosity(outer_);
}

QuietScope::~QuietScope() { exchange_verbosity(outer_); }

Config for_inner_member(Config config) {
  config.is_provide_training_metric = false;
  config.metrics_file.clear();
  config.early_stopping_round = 0;
  config.first_metric_only = true;
  config.interval = 0;
  return config;
}

void run_quietly(std::span<Job> jobs, const Progress& progress) {
  const QuietScope quiet;
  // The caller counts the rounds of the final model.
  if (!TrainingLoop(jobs, [&](size_t) { return !progress || progress(0); }).run())
    throw BrokenOff();
}

std::vector<Fold> inner_folds(const RowSet& whole, const Config& config, size_t most,
                              Collective& collective) {
  const RowSet rows = weighted_rows(whole, collective);
  FoldSettings settings(config);
  const bool in_time = settings.style == "time";
  const size_t parts = std::min(settings.folds + (in_time ? 1 : 0),
                                count_units(rows, settings.folds + 1, collective));
  if (parts < 2) return {};
  settings.folds = parts - (in_time ? 1 : 0);
  std::vector<Fold> folds = make_folds(rows, settings, collective, most);
  std::erase_if(folds,
                [&](const Fold& fold) { return !can_be_trained_on(fold.training, collective); });
  return folds;
}

}  // namespace ramet
