#include "presets/preset.h"

#include "common/error.h"
#include "common/log.h"
#include "config/parameter_table.h"
#include "config/unused_parameters.h"
#include "presets/best.h"
#include "presets/good.h"
#include "training/interval.h"

namespace ramet {
namespace {

// Those of the final run that `resume` carries on, if it does.
Settings resumed_parameters(const Config& config) {
  if (config.resume.empty() || PresetCheckpoint::is_one(config.resume)) return {};
  Settings settings = parameters_of_checkpoint(config.resume);
  std::erase_if(settings, [](const Setting& setting) {
    const Parameter* parameter = find_parameter(setting.key);
    return parameter == nullptr || parameter->role != Role::kModel;
  });
  return settings;
}

// Empty unless the defaults call for `preset=lightgbm`.
std::string_view reason_for_lightgbm(const Config& config, const Settings& resumed) {
  if (config.is_given("num_iterations")) return "the job names its rounds";
  if (config.is_given("learning_rate")) return "the job names its learning rate";
  if (config.objective == "custom") return "the objective is your own";
  if (!resumed.empty() && std::ranges::count(resumed, "preset", &Setting::key) == 0)
    return "the checkpoint is of such a run";
  return {};
}

}  // namespace

bool apply_preset(Member& member, const Model* earlier, const Progress& progress, bool is_alone) {
  if (member.rounds() > 0 || member.has_preset()) return true;
  check_interval(member);
  Config config = member.config();
  const Settings resumed = resumed_parameters(config);
  const std::string_view reason =
      config.preset == "auto" ? reason_for_lightgbm(config, resumed) : "";
  if (config.preset == "auto") config.preset = reason.empty() ? "good" : "lightgbm";
  if (is_alone || config.preset != "lightgbm")
    log(LogLevel::kInfo, "preset={}{}{}", config.preset, reason.empty() ? "" : ", since ", reason);
  if (config.preset != "best") report_unused(config, "trials", "on task=train without preset=best");
  if (config.preset == "lightgbm") {
    report_unused(
        config,
        config.interval > 0 ? "text_feature" : "nfold cv_folds cv_shuffle cv_seed text_feature",
        "on task=train under preset=lightgbm");
    return true;
  }
  if (config.objective == "custom")
    fail(ErrorKind::kArgument,
         "preset={} judges models by their loss, so it needs a built-in objective", config.preset);
  if (config.preset == "best" && !resumed.empty())
    fail(ErrorKind::kArgument, "{} is of a run with another preset", config.resume);

  PresetCheckpoint checkpoint(member);
  // What the first run chose need not be searched for again.
  for (const Setting& setting : resumed) choose(config, setting.key.c_str(), setting.value);
  if (resumed.empty()) config.resume.clear();
  if (resumed.empty() && config.snapshot_freq > 0) checkpoint.save();
  try {
    const PresetTask task(member, config, earlier, progress);
    config.preset == "good" ? prepare_good(task, member) : train_best(task, checkpoint, member);
  } catch (const BrokenOff&) {
    if (resumed.empty()) checkpoint.save();
    return false;
  }
  return true;
}

void refuse_presets(const Config& config, std::string_view task) {
  if (config.preset == "good" || config.preset == "best")
    fail(ErrorKind::kArgument,
         "preset={} is for whole runs of training, not for {}; it holds out rows and tries "
         "parameters by itself",
         config.preset, task);
}

}  // namespace ramet
