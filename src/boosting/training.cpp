#include "boosting/training.h"

#include <algorithm>

#include "common/log.h"

namespace ramet {
namespace {

std::string describe(std::span<const MetricValue> values) {
  std::string text;
  const std::string* dataset = nullptr;
  for (const MetricValue& value : values) {
    if (dataset == nullptr || *dataset != value.dataset)
      text += fmt::format("  {}:", value.dataset);
    dataset = &value.dataset;
    text += fmt::format(" {} {:.6g}", value.metric, value.value);
  }
  return text;
}

}  // namespace

std::optional<size_t> EarlyStopping::update(size_t rounds, std::span<const MetricValue> values) {
  bests_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const MetricValue& value = values[i];
    if (!value.is_validation || (config_.first_metric_only && value.metric != values[0].metric))
      continue;
    const double merit = value.higher_is_better ? value.value : -value.value;
    std::optional<Best>& best = bests_[i];
    if (!best || merit - best->merit > config_.early_stopping_min_delta) {
      best = {merit, rounds};
    } else if (rounds - best->rounds >= static_cast<size_t>(config_.early_stopping_round)) {
      return best->rounds;
    }
  }
  return std::nullopt;
}

Model run_training(Booster& booster, const std::function<void(size_t)>& on_round) {
  const Config& config = booster.config();
  const bool stops_early = config.early_stopping_round > 0 && booster.has_validation_metric();
  if (config.early_stopping_round > 0 && !stops_early) {
    log(LogLevel::kWarning,
        "early_stopping_round has no effect without a validation set and a metric");
  }
  EarlyStopping stopping(config);
  std::vector<std::string> reports;
  const auto last = static_cast<size_t>(config.num_iterations);
  for (size_t round = 1; round <= last; ++round) {
    if (!booster.train_round()) {
      log(LogLevel::kWarning, "stopping after {} rounds: no leaf has a split that meets the limits",
          round - 1);
      break;
    }
    const bool reports_now =
        is_logged(LogLevel::kInfo) && (round % config.metric_freq == 0 || round == last);
    const std::vector<MetricValue> values =
        reports_now || stops_early ? booster.evaluate() : std::vector<MetricValue>();
    if (reports_now && !values.empty()) log(LogLevel::kInfo, "round {}{}", round, describe(values));
    if (on_round) on_round(round);
    if (!stops_early) continue;
    reports.push_back(describe(values));
    if (const auto best = stopping.update(round, values)) {
      log(LogLevel::kInfo, "stopping early; keeping round {}{}", *best, reports[*best - 1]);
      Model model = booster.model();
      model.trees.resize(*best * model.outputs);
      return model;
    }
  }
  return booster.model();
}

}  // namespace ramet
