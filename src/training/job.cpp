#include "training/job.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "config/task_files.h"

namespace ramet {
namespace {

// Weighted by the ranks' rows, so that all get the same value and stop together.
double mean_over_ranks(double value, size_t rows, Collective& collective) {
  if (!collective.is_shared()) return value;
  const std::vector<double> values = collective.gather_items(std::vector{value});
  const std::vector<size_t> counts = collective.gather_items(std::vector{rows});
  // A value that was taken over all ranks' rows must not be rounded again.
  if (std::ranges::count(values, value) == std::ssize(values)) return value;
  double sum = 0;
  double total = 0;
  for (size_t rank = 0; rank < values.size(); ++rank) {
    if (counts[rank] == 0) continue;
    sum += values[rank] * static_cast<double>(counts[rank]);
    total += static_cast<double>(counts[rank]);
  }
  return sum / total;
}

}  // namespace

Job::Job(std::vector<Member*> members, Observer observer, JobOptions options)
    : members_(std::move(members)),
      observer_(std::move(observer)),
      options_(options),
      rounds_(members_[0]->rounds()),
      last_round_(members_[0]->wanted_rounds()),
      curves_(config()) {
  const bool stops_early = config().early_stopping_round > 0 && last_round_ > 0;
  const bool has_validation =
      std::ranges::any_of(members_[0]->watched(), [&](const WatchedSet& set) {
        return set.is_validation && (!set.metrics.empty() || observer_.custom_metrics);
      });
  if (stops_early && !has_validation)
    alert("early_stopping_round has no effect without a validation set and a metric");
  options_.evaluates_every_round |=
      stops_early || observer_.after_round || !config().metrics_file.empty();
  if (options_.has_checkpoints && members_.size() == 1) checkpoints_.emplace(*members_[0]);
}

void Job::start(const BatchScheduler& scheduler) {
  if (checkpoints_ && !config().resume.empty()) {
    const auto follow_schedule = [&](size_t rounds) {
      if (observer_.before_round) observer_.before_round(rounds, true);
    };
    checkpoints_->restore(std::string(config().resume), curves_, follow_schedule,
                          [&] { return evaluate_now(scheduler).values; });
    rounds_ = members_[0]->rounds();
  }
  if (checkpoints_) checkpoints_->mark();
  // A preset may have finished the model, whose metrics are then all there is to report.
  if (last_round_ == 0 && members_[0]->has_preset() && !members_[0]->watched().empty()) {
    curves_.add(evaluate_now(scheduler));
    if (logs_round(0)) log(LogLevel::kInfo, "{}", describe(curves_.points().back()));
  }
  finish_if_due(scheduler);
}

bool Job::logs_round(size_t round) const {
  const size_t period = config().metric_freq;
  return options_.logs_metrics && is_logged(LogLevel::kInfo) && period > 0 &&
         (round % period == 0 || round == last_round_);
}

void Job::begin_round(std::vector<BatchScheduler::Step>& steps) {
  if (observer_.before_round) observer_.before_round(rounds_, false);
  // Ranks may differ in what they log, but all must evaluate together.
  const bool evaluates = collective().any(options_.evaluates_every_round ||
                                          logs_round(rounds_ + 1) || rounds_ + 1 == last_round_);
  for (Member* member : members_) steps.push_back({member, evaluates});
}

std::vector<MetricValue> Job::with_custom_metrics(size_t member,
                                                  std::vector<MetricValue> metrics) const {
  if (!observer_.custom_metrics) return metrics;
  for (MetricValue& value : observer_.custom_metrics(member)) {
    const WatchedSet& set = members_[member]->watched()[value.set];
    value.dataset = set.name;
    value.is_validation = set.is_validation;
    value.value = mean_over_ranks(value.value, set.given_rows.size(), collective());
    metrics.push_back(std::move(value));
  }
  std::ranges::stable_sort(metrics, {}, &MetricValue::set);
  return metrics;
}

LearningCurves::Point Job::evaluate_now(const BatchScheduler& scheduler) const {
  std::vector<std::vector<MetricValue>> folds;
  for (Member* member : members_)
    folds.push_back(with_custom_metrics(folds.size(), scheduler.evaluate(*member)));
  return LearningCurves::mean_of(rounds_, folds);
}

void Job::end_round(std::span<BatchScheduler::Step> steps, const BatchScheduler& scheduler) {
  const bool goes_on = std::ranges::any_of(steps, &BatchScheduler::Step::goes_on);
  if (!goes_on)
    log(LogLevel::kWarning, "stopping after {} rounds: no leaf has a split that meets the limits",
        rounds_);
  // A first round is kept even without a split, since it holds the initial scores.
  if (!goes_on && rounds_ > 0) return finish(std::nullopt, scheduler);
  ++rounds_;
  if (steps[0].evaluates) {
    std::vector<std::vector<MetricValue>> folds;
    for (BatchScheduler::Step& step : steps)
      folds.push_back(with_custom_metrics(folds.size(), std::move(step.metrics)));
    curves_.add(LearningCurves::mean_of(rounds_, folds));
    if (logs_round(rounds_) && !folds[0].empty())
      log(LogLevel::kInfo, "{}", describe(curves_.points().back()));
  }
  if (checkpoints_) {
    checkpoints_->mark();
    if (config().snapshot_freq > 0 && rounds_ % config().snapshot_freq == 0)
      checkpoints_->save(checkpoint_path(config()), curves_);
  }
  // If the observer of any rank ends the job, it ends on all.
  const std::optional<size_t> chosen =
      observer_.after_round ? observer_.after_round(curves_.points().back()) : std::nullopt;
  if (const size_t agreed = collective().largest(chosen ? *chosen + 1 : 0); agreed > 0)
    return finish(std::min(agreed - 1, rounds_), scheduler);
  goes_on ? finish_if_due(scheduler) : finish(std::nullopt, scheduler);
}

void Job::finish_if_due(const BatchScheduler& scheduler) {
  if (rounds_ >= last_round_ || curves_.has_stalled()) finish(std::nullopt, scheduler);
}

void Job::finish(std::optional<size_t> chosen_rounds, const BatchScheduler& scheduler) {
  const LearningCurves::Point* best = curves_.best_point();
  has_best_round_ = chosen_rounds || best != nullptr;
  const size_t rounds = chosen_rounds.value_or(best != nullptr ? best->round : rounds_);
  if (const LearningCurves::Point* point = curves_.point_at(rounds)) {
    kept_ = *point;
  } else {
    kept_ = rounds == rounds_ ? evaluate_now(scheduler) : LearningCurves::Point{rounds, {}, {}};
  }
  if (options_.logs_metrics && config().metric_freq > 0 && best != nullptr && !chosen_rounds)
    log(LogLevel::kInfo, "{}keeping {}", curves_.has_stalled() ? "stopping early; " : "",
        describe(*best));
}

void Job::break_off(bool has_failed) {
  if (!checkpoints_ || (config().snapshot_freq <= 0 && !config().is_given("output_model"))) return;
  const std::string path = checkpoint_path(config());
  if (!has_failed) return checkpoints_->save(path, curves_);
  if (checkpoints_->marked_rounds() == 0) return;
  try {
    checkpoints_->save(path, curves_);
    log(LogLevel::kWarning, "failed after round {}; add resume={} to finish",
        checkpoints_->marked_rounds(), path);
  } catch (const std::exception& error) {
    log(LogLevel::kWarning, "no checkpoint could be saved: {}", error.what());
  }
}

}  // namespace ramet
