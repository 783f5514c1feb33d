#include "common/shared_loop.h"

#include <thread>

namespace ramet {
namespace {

constexpr u64 kOpen = u64{1} << 31;

}  // namespace

void SharedLoop::open(const Work& work) {
  work_ = &work;
  state_ = u64{number() + 1} << 32 | kOpen;
}

SharedLoop::Clock::duration SharedLoop::close() {
  using namespace std::chrono_literals;
  if (static_cast<u32>(state_ -= kOpen) == 0) return {};
  const auto start = Clock::now();
  for (; static_cast<u32>(state_) != 0; relax()) {
    if (Clock::now() - start > 2ms) std::this_thread::sleep_for(50us);
  }
  return Clock::now() - start;
}

void SharedLoop::join(u32 number, size_t worker) {
  u64 state = state_;
  do {
    if (state >> 32 != number || (state & kOpen) == 0) return;
  } while (!state_.compare_exchange_weak(state, state + 1));
  (*work_)(worker);
  --state_;
}

}  // namespace ramet
