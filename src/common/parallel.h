#pragma once

#include <vector>

#include "common/function_ref.h"
#include "common/integers.h"

// Compiles a function for AVX2 too; the processor's own is picked at load time.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define RAMET_VECTORIZED [[gnu::target_clones("default", "avx2")]]
#else
#define RAMET_VECTORIZED
#endif

namespace ramet {

// Sets the calling thread's number of threads; 0 stands for the cores that the process may use.
class ThreadCountScope {
 public:
  explicit ThreadCountScope(int threads);
  ThreadCountScope(const ThreadCountScope&) = delete;
  ThreadCountScope& operator=(const ThreadCountScope&) = delete;
  ~ThreadCountScope();

 private:
  int outer_;
};

// How many threads a parallel_for that starts now can expect. It only guides how work is cut up.
size_t thread_count();
// Which worker is running the current task, and how many there can be.
size_t worker_index();
size_t worker_count();
// The calling thread's helpers.
class WorkerPool;
WorkerPool& own_pool();

// Runs tasks 0 to count - 1, and rethrows the exception of the lowest task that failed.
// Runs them serially inside another parallel_for, and in a forked child.
void parallel_for(size_t count, FunctionRef<void(size_t task)> run);

// Like parallel_for, for jobs that have parallel loops of their own and may log. Threads that find
// no job left help with those loops. The jobs' messages are logged afterwards, in order.
void run_side_by_side(size_t count, FunctionRef<void(size_t job)> run);

// Covers [0, count) with ranges of `step` items.
void parallel_ranges(size_t count, size_t step, FunctionRef<void(size_t begin, size_t end)> run);

// memcpy, for more bytes than one core copies as fast as a bus does.
void copy_in_parallel(std::byte* to, const std::byte* from, size_t bytes);

// One T for each worker, on cache lines of its own.
template <typename T>
class PerWorker {
 public:
  PerWorker() : slots_(worker_count()) {}
  explicit PerWorker(const T& initial) : slots_(worker_count(), Slot{initial}) {}

  // Call before a parallel_for if the thread count may have risen since construction.
  void fit_thread_count() {
    if (slots_.size() < worker_count()) slots_.resize(worker_count());
  }
  T& local() { return slots_[worker_index()].value; }

  template <typename Visit>
  void for_each(const Visit& visit) {
    for (Slot& slot : slots_) visit(slot.value);
  }

 private:
  struct alignas(64) Slot {
    T value{};
  };
  std::vector<Slot> slots_;
};

}  // namespace ramet
