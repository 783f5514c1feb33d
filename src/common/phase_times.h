#pragma once

#include <chrono>
#include <string_view>

#include "common/integers.h"
#include "common/log.h"

namespace ramet {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// At `verbosity=2`, the process adds up the time that all its threads spend in each named phase.
void add_phase_time(std::string_view phase, double seconds);
// Logs the phases in order of first use, and starts afresh.
void log_phase_times();

template <typename Work>
decltype(auto) measure_phase(std::string_view phase, const Work& work) {
  if (!is_logged(LogLevel::kDebug)) return work();
  struct Running {
    ~Running() { add_phase_time(phase, watch.seconds()); }
    std::string_view phase;
    Stopwatch watch;
  };
  const Running running{phase, {}};
  return work();
}

}  // namespace ramet
