#include "config/task_files.h"

#include <filesystem>

#include "common/files.h"
#include "common/output_checks.h"

namespace ramet {

std::string checkpoint_path(const Config& config) { return config.output_model + ".checkpoint"; }

void check_task_files(const Config& config, std::vector<std::string> side_files) {
  const std::string& task = config.task;
  std::vector<NamedOutput> outputs;
  const auto add = [&](bool is_written, const char* parameter, const std::string& path) {
    if (is_written) outputs.push_back({parameter, path});
  };
  const bool trains = task == "train" || task == "cv" || task == "tune";
  const bool saves_model =
      task == "cv" ? config.is_given("output_model") : trains || task == "refit";
  add(saves_model, "output_model", config.output_model);
  const bool may_checkpoint =
      (task == "train" || task == "tune") && !is_stream(config.output_model);
  // One that cannot be written matters only if it is asked for.
  add(may_checkpoint &&
          (config.snapshot_freq > 0 || std::filesystem::exists(checkpoint_path(config))),
      "the checkpoint", checkpoint_path(config));
  add(task == "train" || task == "cv" || task == "eval", "metrics_file", config.metrics_file);
  add(trains, "importance_file", config.importance_file);
  add(task == "tune", "trials_file", config.trials_file);
  add(task == "tune", "output_config", config.output_config);
  add(task == "convert_model" || (task == "train" && !config.convert_model_language.empty()),
      "convert_model", config.convert_model);
  add(task == "predict" || ((task == "dump" || task == "cv") && config.is_given("output_result")),
      "output_result", config.output_result);

  std::vector<std::string> inputs = std::move(side_files);
  std::vector<std::string> tables = config.valid;
  tables.push_back(config.data);
  for (const std::string& table : std::set(tables.begin(), tables.end())) {
    add(config.save_binary || task == "save_binary", "save_binary", table + ".bin");
    inputs.push_back(table);
  }
  inputs.insert(inputs.end(), {config.config, config.base_margin, config.forcedsplits_filename,
                               config.forcedbins_filename});
  if (!saves_model || !is_same_file(config.input_model, config.output_model))
    inputs.push_back(config.input_model);
  if (!may_checkpoint || !is_same_file(config.resume, checkpoint_path(config)))
    inputs.push_back(config.resume);
  check_outputs(outputs, inputs);
}

}  // namespace ramet
