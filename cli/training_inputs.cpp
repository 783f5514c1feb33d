#include "training_inputs.h"

#include "boosting/earlier_model.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/output_checks.h"
#include "common/phase_times.h"
#include "config/unused_parameters.h"
#include "dataset/binary_dataset.h"
#include "dataset/data_file.h"
#include "model/model_file.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

std::unique_ptr<const Model> load_earlier(const Config& config) {
  if (config.input_model.empty() || config.task == "save_binary") return nullptr;
  if (config.save_binary)
    fail(ErrorKind::kArgument,
         "save_binary would store the predictions of input_model; save it without");
  return std::make_unique<const Model>(load_model(config.input_model));
}

// Before a long load.
Config checked(Config config, Collective& collective) {
  if (config.task != "save_binary") checked_device_settings(config, collective);
  if (config.task == "train" || config.task == "cv") report_unused_options(config);
  return config;
}

RowSet load(const std::string& path, const Config& config, const Model* earlier,
            const std::shared_ptr<const Binning>& binning, Collective& collective) {
  const Stopwatch watch;
  const std::optional<TableHook> hook =
      earlier != nullptr ? std::optional(hook_to_continue(*earlier, config)) : std::nullopt;
  auto data = std::make_shared<Dataset>(
      load_dataset(path, config, binning, hook ? &*hook : nullptr, collective));
  add_phase_time("load and bin data", watch.seconds());
  log(LogLevel::kInfo, "{}: {} rows, {} features ({} in use), in {:.2f} s", path,
      collective.total(data->rows), data->binning->schema.features, data->features().size(),
      watch.seconds());
  if ((config.save_binary || config.task == "save_binary") && !is_binary_dataset(path)) {
    save_binary_dataset(*data, path + ".bin");
    log(LogLevel::kInfo, "saved {}.bin", path);
  }
  return RowSet(std::move(data));
}

}  // namespace

TrainingInputs::TrainingInputs(Config wanted, Collective& collective)
    : earlier(load_earlier(wanted)),
      config(checked(earlier ? with_parameters_of(*earlier, std::move(wanted)) : std::move(wanted),
                     collective)),
      rows(load(config.data, config, earlier.get(), nullptr, collective)),
      watches_training(config.is_provide_training_metric) {
  for (const std::string& path : config.valid) {
    if (is_same_file(path_of_shard(path, config, collective),
                     path_of_shard(config.data, config, collective))) {
      watches_training = true;
    } else {
      valid.push_back(load(path, config, earlier.get(), rows.data()->binning, collective));
    }
  }
}

}  // namespace ramet
