#include "presets/preset_checkpoint.h"

#include "common/error.h"
#include "common/fingerprint.h"
#include "common/log.h"
#include "common/section_file.h"
#include "config/task_files.h"
#include "training/checkpoint.h"

namespace ramet {
namespace {

// A fingerprint of the data and the parameters, and then the picks.
constexpr SectionFormat kFormat{"\x89RametPreset_\r\n\x1a", 1, "checkpoint of a preset"};

}  // namespace

bool PresetCheckpoint::is_one(const std::string& path) {
  return !path.empty() && has_signature(path, kFormat);
}

PresetCheckpoint::PresetCheckpoint(const Member& member) {
  const Config& config = member.config();
  const bool may_save = config.snapshot_freq > 0 || config.is_given("output_model");
  if (!member.collective().any(may_save || !config.resume.empty())) return;
  if (may_save && member.collective().rank() == 0) path_ = checkpoint_path(config);
  Fingerprint fingerprint;
  fingerprint.add_word(data_fingerprint(member));
  fingerprint.add_word(parameter_fingerprint(member));
  fingerprint.add(fmt::format("{} {} {} {} {}", config.trials, config.nfold, config.cv_folds,
                              config.cv_shuffle, config.cv_seed));
  fingerprint_ = fingerprint.value();

  if (!is_one(config.resume)) return;
  SectionReader file(config.resume, kFormat);
  if (file.read<std::vector<u64>>() != std::vector{fingerprint_})
    fail(ErrorKind::kArgument, "{} is of a run with other data, folds or parameters",
         config.resume);
  picks = file.read<std::vector<BlendPick>>();
  log(LogLevel::kInfo, "resuming {} the search of {}", picks.empty() ? "with" : "after",
      config.resume);
}

void PresetCheckpoint::save() const {
  if (path_.empty()) return;
  SectionWriter file(path_, kFormat);
  file.write(std::vector{fingerprint_});
  file.write(picks);
  file.commit();
}

}  // namespace ramet
