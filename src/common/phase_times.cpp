#include "common/phase_times.h"

#include <algorithm>

#include "common/log.h"

namespace ramet {

void PhaseTimes::add(std::string_view phase, double seconds) {
  const auto found = std::ranges::find(phases_, phase, &Phase::name);
  if (found == phases_.end()) {
    phases_.push_back({std::string(phase), seconds, 1});
  } else {
    found->seconds += seconds;
    ++found->calls;
  }
}

void PhaseTimes::log_table() const {
  log(LogLevel::kDebug, "{:<34}{:>12}{:>10}", "phase", "ms", "calls");
  for (const Phase& phase : phases_) {
    log(LogLevel::kDebug, "{:<34}{:>12.2f}{:>10}", phase.name, 1000 * phase.seconds, phase.calls);
  }
}

}  // namespace ramet
