#include "common/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "common/float_mode.h"
#include "common/log.h"
#include "common/usable_cores.h"
#include "common/worker_pool.h"

namespace ramet {
namespace {

// The threads of run_side_by_side. Those that have no job left help with the others' loops.
struct Team {
  Team(size_t threads, size_t jobs) : loops(threads), unfinished_jobs(jobs) {}
  std::vector<SharedLoop> loops;  // for each worker
  alignas(64) std::atomic<size_t> idle_workers = 0;
  std::atomic<size_t> unfinished_jobs;
};

// What this thread is doing.
struct Place {
  size_t workers = 0;  // 0 outside all parallel loops
  size_t worker = 0;
  Team* team = nullptr;  // in a job of run_side_by_side, but not in a task of that job's loops
};

thread_local int requested_threads = 0;
thread_local Place place;
bool forked = false;
[[maybe_unused]] const int kForkHook = pthread_atfork(nullptr, nullptr, [] { forked = true; });

class PlaceScope {
 public:
  explicit PlaceScope(Place inner) : outer_(std::exchange(place, inner)) {}
  PlaceScope(const PlaceScope&) = delete;
  PlaceScope& operator=(const PlaceScope&) = delete;
  ~PlaceScope() { place = outer_; }

 private:
  Place outer_;
};

// Hands out the tasks of a loop, and keeps the exception of the lowest one that fails.
class Tasks {
 public:
  Tasks(size_t count, FunctionRef<void(size_t)> run) : count_(count), run_(run) {}

  // Returns how many tasks it ran or cancelled.
  size_t run_some(Place where) {
    const StandardFloatMode float_mode;
    const PlaceScope scope(where);
    size_t done = 0;
    for (size_t task = next_++; task < count_; task = next_++, ++done) {
      try {
        run_(task);
      } catch (...) {
        done += count_ - std::min(count_, next_.exchange(count_));
        const std::lock_guard lock(mutex_);
        if (failure_ && failed_task_ < task) continue;
        failed_task_ = task;
        failure_ = std::current_exception();
      }
    }
    return done;
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  size_t count_;
  FunctionRef<void(size_t)> run_;
  std::atomic<size_t> next_ = 0;
  std::mutex mutex_;
  size_t failed_task_ = 0;
  std::exception_ptr failure_;
};

void help_team(Team& team, size_t worker) {
  using Clock = SharedLoop::Clock;
  ++team.idle_workers;
  std::vector<u32> seen(team.loops.size());
  for (auto last_news = Clock::now(); team.unfinished_jobs > 0; relax()) {
    for (size_t step = 1; step < seen.size(); ++step) {
      const size_t other = (worker + step) % seen.size();
      const u32 loop = team.loops[other].number();
      if (std::exchange(seen[other], loop) == loop) continue;
      team.loops[other].join(loop, worker);
      last_news = Clock::now();
    }
    if (Clock::now() - last_news > 8 * WorkerPool::kSpinTime)
      std::this_thread::sleep_for(WorkerPool::kSpinTime);
  }
}

}  // namespace

WorkerPool& own_pool() {
  // A forked child has its parent's pool, but none of the threads that it would wait for.
  const auto destroy = [](WorkerPool* pool) {
    if (!forked) delete pool;
  };
  thread_local const std::unique_ptr<WorkerPool, decltype(destroy)> pool(new WorkerPool());
  return *pool;
}

ThreadCountScope::ThreadCountScope(int threads)
    : outer_(std::exchange(requested_threads, threads)) {}
ThreadCountScope::~ThreadCountScope() { requested_threads = outer_; }

size_t worker_count() {
  if (place.workers != 0) return place.workers;
  if (forked) return 1;
  return requested_threads > 0 ? requested_threads : usable_cores();
}

size_t thread_count() {
  if (place.workers == 0) return worker_count();
  return place.team == nullptr
             ? 1
             : 1 + ceil_div(place.team->idle_workers, place.team->unfinished_jobs);
}

size_t worker_index() { return place.worker; }

void parallel_for(size_t count, FunctionRef<void(size_t)> run) {
  if (count == 1) return run(0);
  if (count == 0) return;
  Tasks tasks(count, run);
  const Place outer = place;
  const size_t workers = worker_count();
  const auto work = [&](size_t worker) { tasks.run_some({workers, worker, nullptr}); };
  if (thread_count() == 1) {
    work(outer.worker);
  } else if (outer.team == nullptr) {
    own_pool().run(workers - 1, work);
  } else {
    const SharedLoop::Work offered(work);
    outer.team->loops[outer.worker].open(offered);
    work(outer.worker);
    outer.team->loops[outer.worker].close();
  }
  tasks.rethrow_failure();
}

void run_side_by_side(size_t count, FunctionRef<void(size_t)> run) {
  if (count == 1) return run(0);
  std::vector<HeldLog> logs(count);
  const auto run_job = [&](size_t job) { logs[job].hold_during([&] { run(job); }); };
  if (place.workers != 0 || worker_count() == 1) {
    parallel_for(count, run_job);
  } else {
    Team team(worker_count(), count);
    Tasks jobs(count, run_job);
    own_pool().run(team.loops.size() - 1, [&](size_t worker) {
      team.unfinished_jobs -= jobs.run_some({team.loops.size(), worker, &team});
      help_team(team, worker);
    });
    jobs.rethrow_failure();
  }
  for (const HeldLog& log : logs) log.release();
}

void copy_in_parallel(std::byte* to, const std::byte* from, size_t bytes) {
  parallel_ranges(bytes, size_t{512} << 10, [&](size_t begin, size_t end) {
    std::copy(from + begin, from + end, to + begin);
  });
}

void parallel_ranges(size_t count, size_t step, FunctionRef<void(size_t, size_t)> run) {
  parallel_for(ceil_div(count, step),
               [&](size_t task) { run(task * step, std::min(count, (task + 1) * step)); });
}

}  // namespace ramet
