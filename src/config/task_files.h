#pragma once

#include <string_view>

#include "config/config.h"

namespace ramet {

std::string checkpoint_path(const Config& config);

// Throws if a file that the task would write cannot be written, or would overwrite one of its
// inputs or another of its outputs. `output_model` alone may replace `input_model`, which it
// carries on. `side_files` are inputs that no parameter names.
void check_task_files(const Config& config, std::vector<std::string> side_files);

}  // namespace ramet
