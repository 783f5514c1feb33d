#include "tasks.h"

#include <algorithm>
#include <csignal>

#include "boosting/checkpoint.h"
#include "boosting/cross_validation.h"
#include "boosting/earlier_model.h"
#include "boosting/refit.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "config/task_files.h"
#include "config/unused_parameters.h"
#include "dataset/binary_dataset.h"
#include "dataset/data_file.h"
#include "io/text/side_files.h"
#include "io/text/text_table.h"
#include "model/model_code.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "predict/predict_file.h"
#include "predict/predictor.h"
#include "progress_bar.h"
#include "stop_signals.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

void require_given(const Config& config, std::string_view name, const std::string& value) {
  if (value.empty()) fail(ErrorKind::kArgument, "task={} needs {}=FILE", config.task, name);
}

void check_files(const Config& config) {
  std::vector<std::string> side_files = side_files_of(config.data);
  for (const std::string& path : config.valid)
    std::ranges::move(side_files_of(path), std::back_inserter(side_files));
  check_task_files(config, std::move(side_files));
}

std::shared_ptr<const Dataset> load(const std::string& path, const Config& config,
                                    const Dataset* training, PhaseTimes& times,
                                    const TableHook* hook = nullptr,
                                    Collective& collective = single_process()) {
  const Stopwatch watch;
  auto data = std::make_shared<Dataset>(load_dataset(
      path, config, training != nullptr ? training->binning : nullptr, hook, collective));
  times.add("load and bin data", watch.seconds());
  log(LogLevel::kInfo, "{}: {} rows, {} features ({} in use), in {:.2f} s", path,
      collective.total(data->rows), data->binning->schema.features, data->features().size(),
      watch.seconds());
  if ((config.save_binary || config.task == "save_binary") && !is_binary_dataset(path)) {
    save_binary_dataset(*data, path + ".bin");
    log(LogLevel::kInfo, "saved {}.bin", path);
  }
  return data;
}

void save_binary(const Config& config) {
  PhaseTimes times;
  const auto training = load(config.data, config, nullptr, times);
  for (const std::string& path : config.valid) {
    if (!is_same_file(path, config.data)) load(path, config, training.get(), times);
  }
}

bool wants_code(const Config& config) {
  const std::string& language = config.convert_model_language;
  if (!language.empty() && language != "c" && language != "cpp")
    fail(ErrorKind::kArgument, "convert_model_language={}: must be c or cpp", language);
  return !language.empty();
}

void save_code(const Model& model, const Config& config) {
  write_file(config.convert_model, model_to_code(model));
  log(LogLevel::kInfo, "saved {}", config.convert_model);
}

int train(Config config, Collective& collective) {
  const bool writes_files = collective.rank() == 0;
  wants_code(config);
  with_devices_checked(config, collective);
  config = with_columns_of_checkpoint(std::move(config));
  config.given.emplace("output_model");  // even the default has its checkpoint
  std::optional<Model> earlier;
  std::optional<TableHook> hook;
  if (!config.input_model.empty()) {
    if (config.save_binary)
      fail(ErrorKind::kArgument,
           "save_binary would store the predictions of input_model; save it without");
    earlier = load_model(config.input_model);
    config = with_parameters_of(*earlier, config);
    hook = hook_to_continue(*earlier, config);
  }
  report_unused_options(config);
  PhaseTimes times;
  const auto training =
      load(config.data, config, nullptr, times, hook ? &*hook : nullptr, collective);
  std::vector<std::shared_ptr<const Dataset>> valid;
  bool watches_training = config.is_provide_training_metric;
  for (const std::string& path : config.valid) {
    if (is_same_file(path_of_shard(path, config, collective),
                     path_of_shard(config.data, config, collective))) {
      watches_training = true;
    } else {
      valid.push_back(
          load(path, config, training.get(), times, hook ? &*hook : nullptr, collective));
    }
  }

  const Stopwatch watch;
  Booster booster(training, config, times, earlier ? &*earlier : nullptr, collective);
  if (watches_training) booster.watch(training, "training");
  for (size_t i = 0; i < valid.size(); ++i) booster.watch(valid[i], fmt::format("valid_{}", i + 1));
  catch_stop_signals();
  const u64 bytes_before = collective.bytes_summed();
  const TrainingResult result = [&] {
    ProgressBar bar(writes_files ? config.num_iterations : 0);
    return run_training(booster, [&](size_t done) {
      bar.update(done);
      return caught_signal() == 0;
    });
  }();
  const std::optional<Model>& model = result.model;
  if (!model) {
    log(LogLevel::kWarning, "interrupted after round {}; add resume={} to finish", booster.rounds(),
        checkpoint_path(config));
    if (writes_files) write_reports(result, config);
    return 128 + (caught_signal() != 0 ? caught_signal() : SIGTERM);
  }
  if (!writes_files) return 0;
  if (collective.is_shared() && !model->trees.empty())
    log(LogLevel::kInfo, "each rank summed {} bytes a tree",
        (collective.bytes_summed() - bytes_before) / model->trees.size());
  const double seconds = watch.seconds();
  times.measure("save the model", [&] { save_model(*model, config.output_model); });
  log(LogLevel::kInfo, "trained {} rounds in {:.2f} s on {}", booster.rounds(), seconds,
      booster.device_name());
  log(LogLevel::kInfo, "saved {} (trees {})", config.output_model, hash_of_trees(*model));
  write_reports(result, config);
  if (wants_code(config)) save_code(*model, config);
  times.log_table();
  return 0;
}

void cross_validate(const Config& config) {
  report_unused_options(config);
  with_devices_checked(config, single_process());
  PhaseTimes times;
  const auto data = load(config.data, config, nullptr, times);
  const LearningCurves::Point result = [&] {
    ProgressBar bar(config.num_iterations);
    return cross_validate(*data, config, times, [&](size_t done) {
      bar.update(done);
      return true;
    });
  }();
  times.log_table();
  fmt::print("{}\n", describe(result));
}

void refit(Config config) {
  require_given(config, "input_model", config.input_model);
  Model model = load_model(config.input_model);
  config = with_parameters_of(model, config);
  const InputSchema schema = schema_to_continue(model, config, nullptr);
  const Table table =
      read_table_like(config.data, config, schema, needs_of(schema, model.needed_features()));
  model = refit(model, table, config);
  save_model(model, config.output_model);
  log(LogLevel::kInfo, "refitted on the CPU, and saved {} (trees {})", config.output_model,
      hash_of_trees(model));
}

void predict(const Config& config) {
  require_given(config, "input_model", config.input_model);
  const Model model = load_model(config.input_model);
  if (!model.schema.classes.empty())
    log(LogLevel::kInfo, "classes, from 0: {}", join(model.schema.classes, ", "));
  const Predictor predictor(model, config);
  const size_t rows = predict_file(predictor, config);
  log(LogLevel::kInfo, "predicted {} rows on {} into {}", rows, predictor.device_name(),
      config.output_result);
}

void export_model(const Config& config) {
  require_given(config, "input_model", config.input_model);
  const Model model = load_model(config.input_model)
                          .slice(config.start_iteration_predict, config.num_iteration_predict);
  if (config.task == "convert_model") {
    wants_code(config);
    return save_code(model, config);
  }
  if (!config.is_given("output_result")) return fmt::print("{}", model_to_json(model));
  write_file(config.output_result, model_to_json(model));
}

}  // namespace

int run_task(const Config& config, Collective& collective) {
  if (collective.is_shared() && (config.task != "train" || config.save_binary))
    fail(ErrorKind::kArgument, "{} runs in one process; start it without mpirun",
         config.save_binary ? "save_binary" : "task=" + config.task);
  report_unused_by_task(config, config.task);
  if (collective.rank() == 0) check_files(config);
  if (config.task == "convert_model" || config.task == "dump") {
    export_model(config);
    return 0;
  }
  require_given(config, "data", config.data);
  if (config.task == "train") return train(config, collective);
  if (config.task == "predict") predict(config);
  if (config.task == "cv") cross_validate(config);
  if (config.task == "refit") refit(config);
  if (config.task == "save_binary") save_binary(config);
  return 0;
}

}  // namespace ramet
