#include "common/worker_pool.h"

#include <utility>

namespace ramet {

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::run(size_t helpers, SharedLoop::Work work) {
  while (threads_.size() < helpers)
    threads_.emplace_back(&WorkerPool::help, this, threads_.size() + 1);
  // A helper from an earlier, wider loop may still be awake.
  const auto work_if_wanted = [&](size_t worker) {
    if (worker <= helpers) work(worker);
  };
  const SharedLoop::Work offered(work_if_wanted);
  if (helpers_ != helpers) helpers_ = helpers;
  loop_.open(offered);
  if (sleepers_ > threads_.size() - helpers) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  work(0);
  wait_for_helpers_ += loop_.close();
}

WorkerPool::Contention WorkerPool::take_contention() {
  return {helper_lost_core_.exchange(false), std::exchange(wait_for_helpers_, {})};
}

bool WorkerPool::has_news(size_t worker, u32 last_loop) const {
  return is_ending_ || (loop_.number() != last_loop && worker <= helpers_);
}

void WorkerPool::wait_for_loop(size_t worker, u32 last_loop) {
  // A spinning thread that sees the clock jump by this much has had to give up its core.
  constexpr std::chrono::microseconds kLostCoreGap{700};
  const auto start = Clock::now();
  for (auto last = start; last - start < kSpinTime && worker <= helpers_; relax()) {
    const bool is_over = has_news(worker, last_loop);
    const auto now = Clock::now();
    if (now - std::exchange(last, now) > kLostCoreGap) helper_lost_core_ = true;
    if (is_over) return;
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  wake_.wait(lock, [&] { return has_news(worker, last_loop); });
  --sleepers_;
}

void WorkerPool::help(size_t worker) {
  for (u32 loop = 0; !is_ending_;) {
    wait_for_loop(worker, loop);
    loop = loop_.number();
    loop_.join(loop, worker);
  }
}

}  // namespace ramet
