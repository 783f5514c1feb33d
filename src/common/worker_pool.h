#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "common/function_ref.h"
#include "common/integers.h"

namespace ramet {

// Threads that help one calling thread with its parallel loops.
//
// The caller never waits for a helper to arrive, only for those that have joined in. And a helper
// that finds the machine busy stays out of short loops for a while: if it lost its core in the
// middle of a task, the loop would wait a whole time slice for it.
class WorkerPool {
 public:
  WorkerPool() = default;
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Calls work(0) here, and work(i) on each helper i, from 1 to `helpers`, that arrives before that
  // returns. `work` must not throw.
  void run(size_t helpers, FunctionRef<void(size_t worker)> work);

 private:
  using Clock = std::chrono::steady_clock;
  enum class Wait { kLoopOpened, kLostCore };

  void help(size_t worker);
  Wait wait_for_loop(size_t worker, u32 last_loop);
  void join_loop(size_t worker, u32 loop);
  void help_with_long_loops(size_t worker, Clock::duration duration);
  bool has_news(size_t worker, u32 last_loop) const;

  // The number of the current loop in the high half. The low half has kOpen, and counts the helpers
  // that are in the loop.
  alignas(64) std::atomic<u64> state_ = 0;
  const FunctionRef<void(size_t)>* work_ = nullptr;
  std::atomic<size_t> helpers_ = 0;
  std::atomic<bool> is_ending_ = false;

  alignas(64) std::atomic<size_t> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> threads_;
};

}  // namespace ramet
