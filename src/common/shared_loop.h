#pragma once

#include <atomic>
#include <chrono>

#include "common/function_ref.h"
#include "common/integers.h"

namespace ramet {

// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// One thread's parallel loops, which other threads may join while they are open. The owner never
// waits for a helper to arrive, only for those that have joined.
class alignas(64) SharedLoop {
 public:
  using Clock = std::chrono::steady_clock;
  using Work = FunctionRef<void(size_t worker)>;

  // For the owner. `work` must not throw, and must last until close() returns.
  void open(const Work& work);
  // Returns how long it waited for the helpers.
  Clock::duration close();

  // For helpers. It goes up with each open().
  u32 number() const { return state_ >> 32; }
  // Calls work(worker), if that loop is still open.
  void join(u32 number, size_t worker);

 private:
  // The loop's number in the high half. The low half has a bit while the loop is open, and counts
  // the helpers in it.
  std::atomic<u64> state_ = 0;
  const Work* work_ = nullptr;
};

}  // namespace ramet
