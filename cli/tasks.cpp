#include "tasks.h"

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "boosting/cross_validation.h"
#include "boosting/earlier_model.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "dataset/binary_dataset.h"
#include "dataset/data_file.h"
#include "io/text/text_table.h"
#include "model/model_code.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "predict/predict_file.h"
#include "predict/predictor.h"
#include "progress_bar.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

volatile std::sig_atomic_t caught_signal = 0;

// Lets the current round end first. A second signal ends the process at once.
void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code either_is_absent;
  return a == b || std::filesystem::equivalent(a, b, either_is_absent);
}

void require_given(const Config& config, std::string_view name, const std::string& value) {
  if (value.empty()) fail(ErrorKind::kArgument, "task={} needs {}=FILE", config.task, name);
}

// Finds out before the work, not after it, if its result could not be saved.
void check_output(std::string_view name, const std::string& path,
                  std::span<const std::string> inputs) {
  if (path.empty()) return;
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path) &&
      !std::filesystem::is_directory(path))
    return;
  if (std::ranges::any_of(inputs,
                          [&](const std::string& input) { return is_same_file(input, path); })) {
    fail(ErrorKind::kArgument, "{}={}: this would overwrite an input file", name, path);
  }
  const OutputFile trial(path);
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

void check_training(const Config& config) {
  std::vector<std::string> inputs = config.valid;
  inputs.push_back(config.data);
  if (config.task != "cv") check_output("output_model", config.output_model, inputs);
  check_output("metrics_file", config.metrics_file, inputs);
  check_output("importance_file", config.importance_file, inputs);
  if (wants_code(config)) check_output("convert_model", config.convert_model, inputs);
}

int train(Config config, Collective& collective) {
  const bool writes_files = collective.rank() == 0;
  if (writes_files) check_training(config);
  with_devices_checked(config, collective);
  config.given.emplace("output_model");  // even the default has its checkpoint
  std::optional<Model> earlier;
  std::optional<TableHook> hook;
  if (!config.input_model.empty()) {
    if (config.save_binary)
      fail(ErrorKind::kArgument,
           "save_binary would store the predictions of input_model; save it without");
    earlier = load_model(config.input_model);
    config = with_preparation_of(*earlier, with_objective_of(*earlier, config));
    hook = {earlier->needed_features(), [&](Table& table) { start_from(*earlier, table); }};
  }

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
  catch_interruptions();
  const u64 bytes_before = collective.bytes_summed();
  const std::optional<Model> model = [&] {
    ProgressBar bar(writes_files ? config.num_iterations : 0);
    return run_training(booster, [&](size_t done) {
      bar.update(done);
      return caught_signal == 0;
    });
  }();
  if (!model) {
    log(LogLevel::kWarning, "interrupted after round {}; add resume={} to finish", booster.rounds(),
        checkpoint_path(config));
    return 128 + (caught_signal != 0 ? caught_signal : SIGTERM);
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
  if (wants_code(config)) save_code(*model, config);
  times.log_table();
  return 0;
}

void cross_validate(const Config& config) {
  for (const char* name : {"valid", "input_model", "resume", "snapshot_freq", "importance_file"}) {
    if (config.is_given(name)) log(LogLevel::kWarning, "{} has no effect on task=cv", name);
  }
  check_training(config);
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
  check_output("output_model", config.output_model, {&config.data, 1});
  Model model = load_model(config.input_model);
  config = with_objective_of(model, config);
  const Table table = read_table_like(config.data, config, model.schema, model.needed_features());
  model = refit(std::move(model), table, config);
  save_model(model, config.output_model);
  log(LogLevel::kInfo, "refitted on the CPU, and saved {} (trees {})", config.output_model,
      hash_of_trees(model));
}

void predict(const Config& config) {
  require_given(config, "input_model", config.input_model);
  check_output("output_result", config.output_result,
               std::vector{config.data, config.input_model, config.base_margin});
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
    check_output("convert_model", config.convert_model, {&config.input_model, 1});
    return save_code(model, config);
  }
  if (!config.is_given("output_result")) return fmt::print("{}", model_to_json(model));
  check_output("output_result", config.output_result, {&config.input_model, 1});
  write_file(config.output_result, model_to_json(model));
}

}  // namespace

int run_task(const Config& config, Collective& collective) {
  if (collective.is_shared() && (config.task != "train" || config.save_binary))
    fail(ErrorKind::kArgument, "{} runs in one process; start it without mpirun",
         config.save_binary ? "save_binary" : "task=" + config.task);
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
