#pragma once

#include <chrono>

#include "common/function_ref.h"

namespace ramet {

// Runs steps of about equal work, such as rounds, on all threads or on one, whichever is faster.
//
// When other programs keep the cores busy, a helper often loses its core in the middle of a task,
// and the loop waits a whole time slice for it. With short loops, one thread is then much faster.
class ThreadGovernor {
 public:
  void run(FunctionRef<void()> step);

 private:
  using Duration = std::chrono::steady_clock::duration;
  void judge(Duration time_per_step);

  // Steps are timed in windows.
  Duration window_{};
  int steps_ = 0;

  bool is_alone_ = false;
  Duration time_on_all_threads_{};  // of a step
  Duration until_change_{};
  int patience_ = 8;  // in windows; it grows while the verdict stays the same
};

}  // namespace ramet
