#include "tasks.h"

#include <algorithm>
#include <filesystem>

#include "boosting/training.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "io/binary_dataset.h"
#include "io/data_file.h"
#include "model/model_file.h"
#include "predict/predictor.h"
#include "progress_bar.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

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
                                    const Dataset* training, PhaseTimes& times) {
  const Stopwatch watch;
  auto data = std::make_shared<Dataset>(
      load_dataset(path, config, training != nullptr ? training->binning : nullptr));
  times.add("load and bin data", watch.seconds());
  log(LogLevel::kInfo, "{}: {} rows, {} features ({} in use), in {:.2f} s", path, data->rows,
      data->binning->schema.features, data->features().size(), watch.seconds());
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

void train(const Config& config) {
  if (!config.input_model.empty()) {
    fail(ErrorKind::kArgument, "input_model={}: continuing to train a model is not supported yet",
         config.input_model);
  }
  std::vector<std::string> inputs = config.valid;
  inputs.push_back(config.data);
  check_output("output_model", config.output_model, inputs);
  check_device(config);

  PhaseTimes times;
  const auto training = load(config.data, config, nullptr, times);
  std::vector<std::shared_ptr<const Dataset>> valid;
  bool watches_training = config.is_provide_training_metric;
  for (const std::string& path : config.valid) {
    if (is_same_file(path, config.data)) {
      watches_training = true;
    } else {
      valid.push_back(load(path, config, training.get(), times));
    }
  }

  const Stopwatch watch;
  Booster booster(training, config, times);
  if (watches_training) booster.watch(training, "training");
  for (size_t i = 0; i < valid.size(); ++i) booster.watch(valid[i], fmt::format("valid_{}", i + 1));
  const Model model = [&] {
    ProgressBar bar(config.num_iterations);
    return run_training(booster, [&](size_t done) { bar.update(done); });
  }();
  const double seconds = watch.seconds();
  times.measure("save the model", [&] { save_model(model, config.output_model); });
  log(LogLevel::kInfo, "trained {} rounds in {:.2f} s on {}", model.rounds(), seconds,
      booster.device_name());
  log(LogLevel::kInfo, "saved {} (trees {})", config.output_model, hash_of_trees(model));
  times.log_table();
}

void predict(const Config& config) {
  require_given(config, "input_model", config.input_model);
  check_output("output_result", config.output_result, std::vector{config.data, config.input_model});
  const Model model = load_model(config.input_model);
  if (!model.schema.classes.empty())
    log(LogLevel::kInfo, "classes, from 0: {}", join(model.schema.classes, ", "));
  const size_t rows = predict_file(model, config);
  log(LogLevel::kInfo, "predicted {} rows on the CPU into {}", rows, config.output_result);
}

}  // namespace

void run_task(const Config& config) {
  require_given(config, "data", config.data);
  if (config.task == "train") return train(config);
  if (config.task == "predict") return predict(config);
  save_binary(config);
}

}  // namespace ramet
