#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "training/batch_scheduler.h"
#include "training/checkpoint.h"

namespace ramet {

// Whoever wants a say in a job's rounds. Any part may be empty. They are called on the loop's own
// thread, and may use the job's members.
struct Observer {
  // The place to change parameters, or to give gradients. A run that resumes tells of the rounds
  // that it takes from its checkpoint too, so that a schedule can follow; those need no gradients.
  std::function<void(size_t rounds, bool is_replayed)> before_round;
  // Further metrics of one of the members, on this rank's rows. Each names its `set`.
  std::function<std::vector<MetricValue>(size_t member)> custom_metrics;
  // Ends the job by returning how many rounds to keep.
  std::function<std::optional<size_t>(const LearningCurves::Point&)> after_round;
};

struct JobOptions {
  bool logs_metrics = true;  // as `metric_freq` says
  bool evaluates_every_round = false;
  // As `snapshot_freq`, `resume` and `output_model` say. Only a job of one member can.
  bool has_checkpoints = true;
};

// Members that advance in step and stop together, by their mean metrics: one model, or the folds of
// a cross-validation. The first member's parameters say when.
class Job {
 public:
  explicit Job(std::vector<Member*> members, Observer observer = {}, JobOptions options = {});

  const std::vector<Member*>& members() const { return members_; }
  size_t rounds() const { return rounds_; }
  const LearningCurves& curves() const { return curves_; }

  bool is_finished() const { return kept_.has_value(); }
  // Once it is: the rounds that count, and their metrics.
  const LearningCurves::Point& kept() const { return kept_.value(); }
  // Whether early stopping or the observer chose them.
  bool has_best_round() const { return has_best_round_; }
  size_t kept_rounds_of(const Member& member) const {
    return std::min(kept().round, member.rounds());
  }

  // The steps of TrainingLoop.
  void start(const BatchScheduler& scheduler);
  void begin_round(std::vector<BatchScheduler::Step>& steps);
  void end_round(std::span<BatchScheduler::Step> steps, const BatchScheduler& scheduler);
  // Leaves a checkpoint, if the parameters give it a place.
  void break_off(bool has_failed);

 private:
  const Config& config() const { return members_[0]->config(); }
  Collective& collective() const { return members_[0]->collective(); }
  bool logs_round(size_t round) const;
  std::vector<MetricValue> with_custom_metrics(size_t member,
                                               std::vector<MetricValue> metrics) const;
  LearningCurves::Point evaluate_now(const BatchScheduler& scheduler) const;
  void finish_if_due(const BatchScheduler& scheduler);
  void finish(std::optional<size_t> chosen_rounds, const BatchScheduler& scheduler);

  std::vector<Member*> members_;
  Observer observer_;
  JobOptions options_;
  size_t rounds_;
  size_t last_round_;
  LearningCurves curves_;
  std::optional<Checkpoints> checkpoints_;
  std::optional<LearningCurves::Point> kept_;
  bool has_best_round_ = false;
};

}  // namespace ramet
