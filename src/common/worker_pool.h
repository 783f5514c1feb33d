#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "common/shared_loop.h"

namespace ramet {

// Threads that help one calling thread with its parallel loops.
class WorkerPool {
 public:
  using Clock = SharedLoop::Clock;
  // Longer than the gaps between the loops of a round, and than the time it takes to wake a thread.
  static constexpr std::chrono::microseconds kSpinTime{400};

  WorkerPool() = default;
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Calls work(0) here, and work(i) on each helper i, from 1 to `helpers`, that arrives before that
  // returns. `work` must not throw.
  void run(size_t helpers, SharedLoop::Work work);

  // Signs that other programs are using the cores, since the last call.
  struct Contention {
    bool helper_lost_core;
    Clock::duration wait_for_helpers;
  };
  Contention take_contention();

 private:
  void help(size_t worker);
  void wait_for_loop(size_t worker, u32 last_loop);
  bool has_news(size_t worker, u32 last_loop) const;

  SharedLoop loop_;
  std::atomic<size_t> helpers_ = 0;
  std::atomic<bool> is_ending_ = false;
  alignas(64) std::atomic<size_t> sleepers_ = 0;
  std::atomic<bool> helper_lost_core_ = false;
  Clock::duration wait_for_helpers_{};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> threads_;
};

}  // namespace ramet
