#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "common/integers.h"

namespace ramet {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Time spent per named phase, in order of first use.
class PhaseTimes {
 public:
  void add(std::string_view phase, double seconds);
  void log_table() const;

  template <typename Work>
  decltype(auto) measure(std::string_view phase, const Work& work) {
    const Running running{this, phase, {}};
    return work();
  }

 private:
  struct Running {
    ~Running() { times->add(phase, watch.seconds()); }
    PhaseTimes* times;
    std::string_view phase;
    Stopwatch watch;
  };
  struct Phase {
    std::string name;
    double seconds;
    u64 calls;
  };
  std::vector<Phase> phases_;
};

}  // namespace ramet
