#include "common/phase_times.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace ramet {
namespace {

struct Phase {
  std::string name;
  double seconds;
  u64 calls;
};

std::mutex mutex;
std::vector<Phase> phases;

}  // namespace

void add_phase_time(std::string_view phase, double seconds) {
  if (!is_logged(LogLevel::kDebug)) return;
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(phases, phase, &Phase::name);
  if (found == phases.end()) {
    phases.push_back({std::string(phase), seconds, 1});
  } else {
    found->seconds += seconds;
    ++found->calls;
  }
}

void log_phase_times() {
  if (!is_logged(LogLevel::kDebug)) return;
  const std::lock_guard lock(mutex);
  log(LogLevel::kDebug, "{:<34}{:>12}{:>10}", "phase", "ms", "calls");
  for (const Phase& phase : std::exchange(phases, {}))
    log(LogLevel::kDebug, "{:<34}{:>12.2f}{:>10}", phase.name, 1000 * phase.seconds, phase.calls);
}

}  // namespace ramet
