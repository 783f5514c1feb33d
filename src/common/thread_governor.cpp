#include "common/thread_governor.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/worker_pool.h"

namespace ramet {

void ThreadGovernor::run(FunctionRef<void()> step) {
  using namespace std::chrono_literals;
  if (thread_count() == 1) return step();
  if (steps_ == 0) own_pool().take_contention();
  const auto start = std::chrono::steady_clock::now();
  {
    const ThreadCountScope threads(is_alone_ ? 1 : static_cast<int>(thread_count()));
    step();
  }
  window_ += std::chrono::steady_clock::now() - start;
  ++steps_;
  if (window_ < 15ms) return;
  judge(window_ / steps_);
  window_ = {};
  steps_ = 0;
}

void ThreadGovernor::judge(Duration time_per_step) {
  constexpr int kMostPatience = 256;
  const auto hold = [&](bool is_alone) {
    is_alone_ = is_alone;
    until_change_ = patience_ * window_;
    patience_ = std::min(2 * patience_, kMostPatience);
  };
  until_change_ -= window_;
  if (is_alone_) {
    if (time_per_step > time_on_all_threads_) return hold(false);
    is_alone_ = until_change_.count() > 0;
    return;
  }
  const WorkerPool::Contention contention = own_pool().take_contention();
  const bool is_crowded = contention.helper_lost_core && contention.wait_for_helpers > window_ / 5;
  time_on_all_threads_ = time_per_step;
  if (is_crowded && until_change_.count() <= 0) hold(true);
}

}  // namespace ramet
