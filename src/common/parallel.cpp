#include "common/parallel.h"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "common/cgroup.h"
#include "common/float_mode.h"
#include "common/log.h"
#include "common/worker_pool.h"

namespace ramet {
namespace {

thread_local int requested_threads = 0;
thread_local size_t current_worker = 0;
thread_local size_t team_size = 0;  // not zero inside a parallel region

bool forked = false;
[[maybe_unused]] const int kForkHook = pthread_atfork(nullptr, nullptr, [] { forked = true; });

size_t usable_cores() {
  static const std::optional<size_t> quota = read_cgroup_limits().cores;
  const size_t allowed = omp_get_max_threads();  // follows the affinity mask and OMP_NUM_THREADS
  return std::min(quota.value_or(allowed), allowed);
}

WorkerPool& own_pool() {
  // A forked child has its parent's pool, but none of the threads that it would wait for.
  const auto destroy = [](WorkerPool* pool) {
    if (!forked) delete pool;
  };
  thread_local const std::unique_ptr<WorkerPool, decltype(destroy)> pool(new WorkerPool());
  return *pool;
}

// Sets what thread_count() and worker_index() say, for as long as it lives.
class TeamScope {
 public:
  TeamScope(size_t threads, size_t worker)
      : threads_(std::exchange(team_size, threads)),
        worker_(std::exchange(current_worker, worker)) {}
  TeamScope(const TeamScope&) = delete;
  TeamScope& operator=(const TeamScope&) = delete;
  ~TeamScope() {
    team_size = threads_;
    current_worker = worker_;
  }

 private:
  size_t threads_;
  size_t worker_;
};

}  // namespace

int exchange_thread_count(int threads) { return std::exchange(requested_threads, threads); }

size_t thread_count() {
  if (team_size != 0) return team_size;
  if (forked) return 1;
  return requested_threads > 0 ? requested_threads : usable_cores();
}

size_t worker_index() { return current_worker; }

void parallel_for(size_t count, FunctionRef<void(size_t)> run) {
  const size_t threads = thread_count();
  if (count <= 1 || threads == 1 || team_size != 0) {
    for (size_t task = 0; task < count; ++task) run(task);
    return;
  }
  std::atomic<size_t> next = 0;
  std::mutex failure_mutex;
  size_t failed_task = count;
  std::exception_ptr failure;
  own_pool().run(threads - 1, [&](size_t worker) {
    const StandardFloatMode float_mode;
    const TeamScope team(threads, worker);
    for (size_t task = next++; task < count; task = next++) {
      try {
        run(task);
      } catch (...) {
        next = count;
        const std::lock_guard lock(failure_mutex);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void run_side_by_side(size_t count, FunctionRef<void(size_t)> run) {
  if (count == 1) return run(0);
  std::vector<HeldLog> logs(count);
  parallel_for(count, [&](size_t job) {
    const TeamScope alone(1, 0);
    logs[job].hold_during([&] { run(job); });
  });
  for (const HeldLog& log : logs) log.release();
}

void parallel_ranges(size_t count, size_t step, FunctionRef<void(size_t, size_t)> run) {
  parallel_for(ceil_div(count, step),
               [&](size_t task) { run(task * step, std::min(count, (task + 1) * step)); });
}

}  // namespace ramet
