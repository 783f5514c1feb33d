#pragma once

#include <string_view>

#include "config/config.h"

namespace ramet {

// These raise an alert for the parameters that are set to other than their default but cannot
// matter: to a task, named as `task` names it, or beside the other parameters of a training.
void report_unused_by_task(const Config& config, std::string_view task);
void report_unused_options(const Config& config);

// The same for parameters, named with blanks between them, that the caller has no use for.
void report_unused(const Config& config, std::string_view names, std::string_view reason);

}  // namespace ramet
