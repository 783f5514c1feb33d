// Whole runs: of one trainer, of many, of folds, and of a search.
#include <algorithm>
#include <set>

#include "c_api/trainer_handle.h"
#include "common/call_scope.h"
#include "common/files.h"
#include "common/json.h"
#include "common/output_checks.h"
#include "common/phase_times.h"
#include "config/task_files.h"
#include "config/typed_parameters.h"
#include "config/unused_parameters.h"
#include "presets/preset.h"
#include "training/cross_validation.h"
#include "training/training_loop.h"
#include "training/tuning.h"

using namespace ramet;

namespace {

using Trainers = std::span<ramet_trainer* const>;

void cancel_unless_zero(int32_t answer) {
  if (answer != 0) fail(ErrorKind::kCancelled, "cancelled by the observer");
}

// For the job with that number, whose members are those of the trainers from `first` on.
Observer observer_for(const ramet_observer& given, Trainers trainers, size_t first, int64_t job) {
  Observer observer;
  if (given.before_round != nullptr) {
    observer.before_round = [=](size_t rounds, bool is_replayed) {
      cancel_unless_zero(given.before_round(given.context, job, static_cast<int64_t>(rounds),
                                            is_replayed ? 1 : 0));
    };
  }
  if (given.evaluate != nullptr) {
    observer.custom_metrics = [=](size_t member) {
      ramet_trainer& trainer = *trainers[first + member];
      trainer.custom_metrics.clear();
      cancel_unless_zero(given.evaluate(given.context, static_cast<int64_t>(first + member)));
      return std::move(trainer.custom_metrics);
    };
  }
  if (given.after_round != nullptr) {
    observer.after_round = [=](const LearningCurves::Point& point) {
      std::vector<ramet_metric> metrics;
      for (const MetricValue& value : point.values)
        metrics.push_back(trainers[first]->describe(value));
      ramet_round round{job,
                        static_cast<int64_t>(point.round),
                        metrics.data(),
                        point.spreads.empty() ? nullptr : point.spreads.data(),
                        std::ssize(metrics),
                        -1};
      cancel_unless_zero(given.after_round(given.context, &round));
      return round.keep < 0 ? std::nullopt : std::optional<size_t>(round.keep);
    };
  }
  return observer;
}

void check_trainers(Trainers trainers) {
  if (std::set(trainers.begin(), trainers.end()).size() < trainers.size())
    fail(ErrorKind::kArgument, "a trainer is listed twice");
  for (const ramet_trainer* trainer : trainers) {
    required(trainer, "a trainer")->require_unspoilt();
    const bool has_ranks = trainer->collective->is_shared() || trainers[0]->collective->is_shared();
    if (has_ranks && trainer->collective != trainers[0]->collective)
      fail(ErrorKind::kArgument,
           "the trainers' datasets must come from one that the ranks made together");
  }
}

// Of the trainers that lead the jobs.
void check_files(Trainers leaders, Trainers all) {
  std::vector<NamedOutput> outputs;
  std::set<std::string> inputs;
  for (const ramet_trainer* trainer : all)
    inputs.insert(trainer->files.begin(), trainer->files.end());
  for (const ramet_trainer* trainer : leaders) {
    const Config& config = trainer->member.config();
    outputs.insert(outputs.end(), {{"metrics_file", config.metrics_file},
                                   {"importance_file", config.importance_file}});
    inputs.insert({config.config, config.forcedsplits_filename});
    if (config.snapshot_freq > 0) outputs.push_back({"the checkpoint", checkpoint_path(config)});
    if (!is_same_file(config.resume, checkpoint_path(config))) inputs.insert(config.resume);
  }
  check_outputs(outputs, std::vector(inputs.begin(), inputs.end()));
}

// A report that cannot be written must not cost the caller the model.
void try_to_write(const Collective& collective, FunctionRef<void()> write) {
  try {
    if (collective.rank() == 0) write();
  } catch (const Error& error) {
    alert("{}", error.what());
  }
}

// With `are_folds` the trainers are one job, and otherwise one each. Returns the jobs' models, or
// nothing for those that neither `wants_models` nor a report needs.
std::vector<std::optional<Model>> run_jobs(Trainers trainers, bool are_folds,
                                           const ramet_observer* given, bool wants_models) {
  const ramet_observer observer = given != nullptr ? *given : ramet_observer{};
  const Trainers leaders = trainers.first(are_folds ? 1 : trainers.size());
  Collective& collective = *trainers[0]->collective;
  if (collective.rank() == 0) check_files(leaders, trainers);
  const Progress progress = [&](size_t rounds) {
    return observer.progress == nullptr ||
           observer.progress(observer.context, static_cast<int64_t>(rounds)) == 0;
  };
  for (ramet_trainer* trainer : trainers) {
    if (are_folds) {
      refuse_presets(trainer->member.config(), "cross-validation");
    } else if (!apply_preset(trainer->member, trainer->earlier.get(), progress,
                             trainers.size() == 1)) {
      fail(ErrorKind::kCancelled, "cancelled before the first round");
    }
  }

  std::vector<Job> jobs;
  for (size_t job = 0; job < leaders.size(); ++job) {
    std::vector<Member*> members;
    for (ramet_trainer* trainer : are_folds ? trainers : trainers.subspan(job, 1))
      members.push_back(&trainer->member);
    jobs.emplace_back(std::move(members),
                      observer_for(observer, trainers, job, static_cast<int64_t>(job)),
                      JobOptions{.logs_metrics = leaders.size() == 1,
                                 .evaluates_every_round = are_folds,
                                 .has_checkpoints = !are_folds});
  }
  const bool is_done = TrainingLoop(jobs, progress).run();

  std::vector<std::optional<Model>> models(jobs.size());
  for (size_t index = 0; index < jobs.size(); ++index) {
    const Member& member = leaders[index]->member;
    const Job& job = leaders[index]->last_job.emplace(std::move(jobs[index]));
    std::optional<Model>& model = models[index];
    if (is_done && (wants_models || !member.config().importance_file.empty()))
      model = are_folds ? average_model(job) : member.model(job.kept_rounds_of(member));
    try_to_write(collective,
                 [&] { write_reports(job.curves(), model ? &*model : nullptr, member.config()); });
  }
  if (!is_done)
    fail(ErrorKind::kCancelled, "cancelled after round {}", leaders[0]->member.rounds());
  log_phase_times();
  return models;
}

// On all ranks together, with the first trainer's threads and verbosity.
ramet_status with_trainers(ramet_trainer* const* given, int64_t count,
                           FunctionRef<void(Trainers)> body) {
  Trainers trainers;
  const ramet_status status = guarded([&] {
    if (count_of(count, "count") == 0)
      fail(ErrorKind::kArgument, "there must be at least one trainer");
    const Trainers listed(required(given, "trainers"), count);
    const Config& config = required(listed[0], "trainer")->member.config();
    const CallScope scope(config.num_threads, config.verbosity);
    listed[0]->collective->together([&] {
      check_trainers(listed);
      trainers = listed;
      body(trainers);
    });
  });
  for (ramet_trainer* trainer : trainers) trainer->note(status);
  return status;
}

Json metrics_as_json(const ramet_trainer& trainer, const LearningCurves::Point& point) {
  Json metrics = Json::array();
  for (size_t i = 0; i < point.values.size(); ++i) {
    const ramet_metric metric = trainer.describe(point.values[i]);
    // As text, since JSON has neither NaN nor infinity.
    metrics.push_back({{"set", metric.set},
                       {"name", metric.name},
                       {"value", fmt::format("{}", metric.value)},
                       {"higher_is_better", metric.higher_is_better != 0}});
    if (!point.spreads.empty()) metrics.back()["spread"] = fmt::format("{}", point.spreads[i]);
  }
  return metrics;
}

Json trial_as_json(const Trial& trial) {
  const TrialResult& result = trial.result.value();
  return {{"parameters", typed_parameters(trial.settings)},
          {"rounds", result.rounds},
          {"value", fmt::format("{}", result.value)},
          {"is_dropped", result.is_dropped != 0}};
}

}  // namespace

ramet_status ramet_train_many(ramet_trainer* const* trainers, int64_t count,
                              const ramet_observer* observer, ramet_model** models) {
  std::vector<std::unique_ptr<ramet_model>> made;
  const ramet_status status = with_trainers(trainers, count, [&](Trainers all) {
    required(models, "models");
    for (std::optional<Model>& model : run_jobs(all, false, observer, true))
      made.push_back(std::make_unique<ramet_model>(std::move(model.value())));
  });
  for (size_t i = 0; status == RAMET_OK && i < made.size(); ++i) models[i] = made[i].release();
  return status;
}

ramet_status ramet_trainer_run(ramet_trainer* trainer, ramet_progress_callback progress,
                               void* context, ramet_model** model) {
  const ramet_observer observer{context, progress, nullptr, nullptr, nullptr};
  return ramet_train_many(&trainer, 1, &observer, model);
}

ramet_status ramet_cross_validate(ramet_trainer* const* folds, int64_t count,
                                  const ramet_observer* observer, const ramet_dataset* whole,
                                  double* predictions, int64_t capacity, ramet_model** average) {
  std::unique_ptr<ramet_model> made;
  const ramet_status status = with_trainers(folds, count, [&](Trainers all) {
    if (predictions != nullptr)
      require_capacity(capacity, required(whole, "whole")->rows.size(),
                       all[0]->member.predictions_per_row());
    std::optional<Model> model = std::move(run_jobs(all, true, observer, average != nullptr)[0]);
    if (average != nullptr) made = std::make_unique<ramet_model>(std::move(model.value()));
    if (predictions != nullptr)
      std::ranges::copy(out_of_fold_predictions(all[0]->last_job.value(), whole->rows),
                        predictions);
  });
  if (status == RAMET_OK && average != nullptr) *average = made.release();
  return status;
}

ramet_status ramet_trainer_result(const ramet_trainer* trainer, int32_t with_curves, char** json) {
  return guarded([&] {
    const std::optional<Job>& job = required(trainer, "trainer")->last_job;
    if (!job || !job->is_finished())
      fail(ErrorKind::kArgument, "the trainer has not finished a run");
    Json result{{"rounds", job->kept().round},
                {"is_best", job->has_best_round()},
                {"metrics", metrics_as_json(*trainer, job->kept())}};
    if (with_curves != 0) {
      result["curves"] = Json::array();
      for (const LearningCurves::Point& point : job->curves().points())
        result["curves"].push_back(
            {{"rounds", point.round}, {"metrics", metrics_as_json(*trainer, point)}});
    }
    hand_over(result.dump(), json);
  });
}

ramet_status ramet_tune(const ramet_dataset* training, const ramet_dataset* valid,
                        const char* parameters, ramet_progress_callback progress, void* context,
                        ramet_model** model, char** json) {
  return guarded([&] {
    Collective& collective = *required(training, "training")->collective;
    std::optional<TuningResult> result;
    collective.together([&] {
      required(json, "json");
      required(model, "model");
      Config config(settings_of(parameters));
      const CallScope scope(config.num_threads, config.verbosity);
      if (training->earlier)
        fail(ErrorKind::kArgument, "a search cannot start from an earlier model");
      refuse_presets(config, "a search");
      config.task = "tune";
      report_unused_by_task(config, config.task);
      std::vector<RowSet> valid_rows;
      std::vector<std::string> files = training->files;
      if (valid != nullptr) {
        valid_rows.push_back(valid->rows);
        files.insert(files.end(), valid->files.begin(), valid->files.end());
      }
      files.insert(files.end(), {config.config, config.forcedsplits_filename});
      if (collective.rank() == 0) {
        check_outputs(
            {{"trials_file", config.trials_file},
             {"output_config", config.output_config},
             {"importance_file", config.importance_file},
             {"output_model", config.is_given("output_model") ? config.output_model : ""}},
            files);
      }
      result = tune(training->rows, valid_rows, config, collective, [&](size_t trials) {
        return progress == nullptr || progress(context, static_cast<int64_t>(trials)) == 0;
      });
      if (!result) fail(ErrorKind::kCancelled, "the search was cancelled");
      try_to_write(collective, [&] { write_tuning_reports(*result, config); });
    });
    TuningResult& found = result.value();
    Json summary{{"parameters", typed_parameters(found.settings)},
                 {"metric", found.metric},
                 {"winner", found.winner}};
    for (const Trial& trial : found.trials) summary["trials"].push_back(trial_as_json(trial));
    auto made = std::make_unique<ramet_model>(std::move(found.model));
    hand_over(summary.dump(), json);
    *model = made.release();
  });
}
