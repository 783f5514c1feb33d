#include "common/worker_pool.h"

#include <algorithm>

namespace ramet {
namespace {

using namespace std::chrono_literals;

constexpr u64 kOpen = u64{1} << 31;
// Longer than the gaps between the loops of a round, and than the time it takes to wake a thread.
constexpr auto kSpinTime = 400us;
// A spinning thread that sees the clock jump by this much has had to give up its core.
constexpr auto kLostCoreGap = 700us;
constexpr auto kLongLoop = 2ms;
constexpr auto kShortestPause = 4ms;
constexpr auto kLongestPause = 512ms;

u32 loop_of(u64 state) { return state >> 32; }

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::run(size_t helpers, FunctionRef<void(size_t)> work) {
  while (threads_.size() < helpers)
    threads_.emplace_back(&WorkerPool::help, this, threads_.size() + 1);
  work_ = &work;
  helpers_.store(helpers, std::memory_order_relaxed);
  state_ = u64{loop_of(state_) + 1} << 32 | kOpen;
  if (sleepers_ > threads_.size() - helpers) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  work(0);

  state_ -= kOpen;
  for (const auto start = Clock::now(); static_cast<u32>(state_) != 0; relax()) {
    if (Clock::now() - start > kLongLoop) std::this_thread::sleep_for(50us);
  }
}

bool WorkerPool::has_news(size_t worker, u32 last_loop) const {
  return is_ending_ || (loop_of(state_) != last_loop && worker <= helpers_);
}

WorkerPool::Wait WorkerPool::wait_for_loop(size_t worker, u32 last_loop) {
  const auto start = Clock::now();
  for (auto last = start; last - start < kSpinTime && worker <= helpers_; relax()) {
    const bool is_over = has_news(worker, last_loop);
    const auto now = Clock::now();
    if (now - last > kLostCoreGap) return Wait::kLostCore;
    if (is_over) return Wait::kLoopOpened;
    last = now;
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  wake_.wait(lock, [&] { return has_news(worker, last_loop); });
  --sleepers_;
  return Wait::kLoopOpened;
}

void WorkerPool::join_loop(size_t worker, u32 loop) {
  u64 state = state_;
  do {
    if (loop_of(state) != loop || (state & kOpen) == 0) return;
  } while (!state_.compare_exchange_weak(state, state + 1));
  if (worker <= helpers_) (*work_)(worker);
  --state_;
}

void WorkerPool::help_with_long_loops(size_t worker, Clock::duration duration) {
  for (const auto end = Clock::now() + duration; !is_ending_ && Clock::now() < end;) {
    const u32 loop = loop_of(state_);
    std::this_thread::sleep_for(kLongLoop);
    join_loop(worker, loop);
  }
}

void WorkerPool::help(size_t worker) {
  Clock::duration pause = kShortestPause;
  Clock::time_point pause_end;
  for (u32 loop = 0; !is_ending_;) {
    if (wait_for_loop(worker, loop) == Wait::kLoopOpened) {
      loop = loop_of(state_);
      join_loop(worker, loop);
      continue;
    }
    // The pauses grow for as long as the machine stays busy.
    const bool is_still_busy = Clock::now() - pause_end < 50ms;
    pause = is_still_busy ? std::min<Clock::duration>(4 * pause, kLongestPause) : kShortestPause;
    help_with_long_loops(worker, pause);
    pause_end = Clock::now();
  }
}

}  // namespace ramet
