#include "training_tasks.h"

#include <csignal>

#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "config/task_files.h"
#include "config/unused_parameters.h"
#include "model/model_file.h"
#include "predict/predict_file.h"
#include "presets/preset.h"
#include "progress_bar.h"
#include "stop_signals.h"
#include "tasks.h"
#include "training/cross_validation.h"
#include "training/training_loop.h"
#include "training/tuning.h"
#include "training_inputs.h"

namespace ramet {
namespace {

// Calls run(progress) with a progress that draws a bar, and breaks off at a signal.
template <typename Run>
auto with_progress(size_t steps, const Collective& collective, const Run& run) {
  catch_stop_signals();
  ProgressBar bar(collective.rank() == 0 ? steps : 0);
  return run([&](size_t done) {
    bar.update(done);
    return caught_signal() == 0;
  });
}

int interrupted_status() { return 128 + (caught_signal() != 0 ? caught_signal() : SIGTERM); }

void save(const Model& model, const Config& config) {
  measure_phase("save the model", [&] { save_model(model, config.output_model); });
  log(LogLevel::kInfo, "saved {} (trees {})", config.output_model, hash_of_trees(model));
}

// For a run whose config is a model.
void report_differences(const Model& repeated, const Member& member) {
  const std::string& path = member.config().config;
  if (repeated.data_fingerprint.empty())
    return log(LogLevel::kInfo, "{} does not record its data, so there is nothing to compare",
               path);
  const bool has_same_data = repeated.data_fingerprint == member.rows_fingerprint();
  const bool has_same_version = repeated.version == RAMET_VERSION;
  log(has_same_data && has_same_version ? LogLevel::kInfo : LogLevel::kWarning,
      "repeating {}: the data's fingerprint {}, and the version {}", path,
      has_same_data ? "matches"
                    : fmt::format("differs ({}, not {})", member.rows_fingerprint(),
                                  repeated.data_fingerprint),
      has_same_version ? "matches"
                       : fmt::format("differs ({}, not {})", RAMET_VERSION, repeated.version));
}

void compare_trees(const Model& repeated, const Model& made, const std::string& path) {
  if (hash_of_trees(made) == hash_of_trees(repeated))
    return log(LogLevel::kInfo, "the trees are those of {}", path);
  log(LogLevel::kWarning,
      "the trees differ from those of {}. If the data and the parameters are the same, that run "
      "had what a model does not record: valid, input_model, forced splits or bins, or a callback",
      path);
}

// Even the default output_model has its checkpoint.
Config with_checkpoints(Config config) {
  config.given.emplace("output_model");
  return config;
}

}  // namespace

int train(const Config& wanted, Collective& collective) {
  wants_code(wanted);
  const TrainingInputs inputs(with_checkpoints(with_columns_of_checkpoint(wanted)), collective);
  const Config& config = inputs.config;
  const Stopwatch watch;
  Member member(inputs.rows, config, inputs.earlier.get(), collective);
  const auto repeated =
      is_model_file(config.config) ? std::optional(load_model(config.config)) : std::nullopt;
  if (repeated) report_differences(*repeated, member);
  if (inputs.watches_training) member.watch(inputs.rows, "training");
  for (size_t i = 0; i < inputs.valid.size(); ++i)
    member.watch(inputs.valid[i], fmt::format("valid_{}", i + 1));
  const u64 bytes_before = collective.bytes_sent();
  const bool is_ready = with_progress(0, collective, [&](const Progress& progress) {
    return apply_preset(member, inputs.earlier.get(), progress);
  });
  if (!is_ready) {
    log(LogLevel::kWarning, "interrupted; add resume={} to finish", checkpoint_path(config));
    return interrupted_status();
  }
  const auto [model, curves] =
      with_progress(member.wanted_rounds(), collective,
                    [&](const Progress& progress) { return train_alone(member, progress); });
  if (!model)
    log(LogLevel::kWarning, "interrupted after round {}; add resume={} to finish", member.rounds(),
        checkpoint_path(config));
  if (collective.rank() != 0) return model ? 0 : interrupted_status();
  if (!model) {
    write_reports(curves, nullptr, config);
    return interrupted_status();
  }
  if (collective.is_shared() && !model->trees.empty())
    log(LogLevel::kInfo, "each rank summed {} bytes a tree",
        (collective.bytes_sent() - bytes_before) / model->trees.size());
  if (member.config().preset == "best") {
    log(LogLevel::kInfo, "trained {} trees in {:.2f} s", model->trees.size(), watch.seconds());
  } else {
    log(LogLevel::kInfo, "trained {} rounds in {:.2f} s on {}", member.rounds(), watch.seconds(),
        member.device_name());
  }
  if (repeated) compare_trees(*repeated, *model, config.config);
  save(*model, config);
  write_reports(curves, &*model, config);
  if (wants_code(config)) save_code(*model, config);
  log_phase_times();
  return 0;
}

int cross_validate(const Config& wanted, Collective& collective) {
  refuse_presets(wanted, "task=cv");
  Config without_valid = wanted;
  without_valid.valid.clear();
  const TrainingInputs inputs(std::move(without_valid), collective);
  const Config& config = inputs.config;
  std::deque<Member> members;
  Job job(add_fold_members(make_folds(inputs.rows, FoldSettings(config), collective), config,
                           inputs.earlier.get(), collective, members));
  if (members[0].watched().back().metrics.empty())
    fail(ErrorKind::kArgument, "task=cv needs a metric");
  const bool is_done =
      with_progress(config.num_iterations, collective, [&](const Progress& progress) {
        return TrainingLoop({&job, 1}, progress).run();
      });
  if (!is_done) {
    log(LogLevel::kWarning, "interrupted after round {}", job.rounds());
    if (collective.rank() == 0) write_reports(job.curves(), nullptr, config);
    return interrupted_status();
  }
  const bool predicts = config.is_given("output_result");
  const std::vector<double> predictions =
      predicts ? collective.gather_items(out_of_fold_predictions(job, inputs.rows))
               : std::vector<double>();
  if (collective.rank() != 0) return 0;

  const Model average = average_model(job);
  if (config.is_given("output_model")) save(average, config);
  if (predicts) write_predictions(average, predictions, config);
  write_reports(job.curves(), &average, config);
  log_phase_times();
  fmt::print("{}\n", describe(job.kept()));
  return 0;
}

int tune(const Config& wanted, Collective& collective) {
  if (!wanted.input_model.empty())
    fail(ErrorKind::kArgument, "task=tune cannot start from input_model");
  refuse_presets(wanted, "task=tune");
  const TrainingInputs inputs(with_checkpoints(wanted), collective);
  const Config& config = inputs.config;
  const std::optional<TuningResult> result =
      with_progress(config.trials, collective, [&](const TuningProgress& progress) {
        return tune(inputs.rows, inputs.valid, config, collective, progress);
      });
  if (!result) {
    log(LogLevel::kWarning, "interrupted; add resume={} to finish", checkpoint_path(config));
    return interrupted_status();
  }
  if (collective.rank() != 0) return 0;
  save(result->model, config);
  write_tuning_reports(*result, config);
  log_phase_times();
  const Trial& winner = result->trials[result->winner];
  fmt::print("trial {}: {} {:.6g} with num_iterations={}", result->winner + 1, result->metric,
             winner.result.value().value, winner.result.value().rounds);
  for (const Setting& setting : winner.settings) fmt::print(" {}={}", setting.key, setting.value);
  fmt::print("\n");
  return 0;
}

}  // namespace ramet
